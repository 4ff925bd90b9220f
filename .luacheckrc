std = "lua51"
read_globals = { "praxis" }
max_line_length = 140
