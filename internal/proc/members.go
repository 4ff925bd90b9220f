package proc

// Members lists a family's living processes, as far as they can be seen.
func (f Family) Members() []int {
	members, _ := f.members(map[int]int64{})
	return members
}

// Named reports whether a process runs a program with this file name.
func Named(pid int, name string) bool {
	return name != "" && shortName(pid) == name[:min(len(name), nameLimit)]
}
