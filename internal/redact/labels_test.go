package redact

import (
	"strings"
	"testing"
)

// In each form, @ stands for the value.
var labelledForms = []string{
	"- **Password:** @", "- **Password**: @", "**Password** @", "__Password:__ @", "*Password:* @", "1. **Admin password** (staging): @",
	"Password: `@`", "`password`: `@`", "Password: **@**", "- **DB password:** `@`", "> Root password: @", "### Password: @",
	"| Password | @ |", "| **Password** | `@` | staging |", "|password|@|",
	"| User | Password |\n|---|:-:|\n| ann | @ |\n| bob | `@` |", "User | Admin password | Note\n--|--|--\nann | @ | none",
	"password: @", "  db_password: @  # staging", "password: '@'", `password: "@"`, "- password: @", "password: |\n  @\nuser: ann",
	"Password:\n\n    @", "## Password\n\n```\n@\n```", "- name: DB_PASSWORD\n  value: @", `{"name": "DB_PASSWORD", "value": "@"}`,
	`{"password":"@"}`, `{"dbPassword": "@", "user": "ann"}`, `password = "@"`, "password = @", `'password' => '@',`, `password := "@"`,
	"DB_PASSWORD=@", "export PGPASSWORD='@'", "     7→MYSQL_PWD=@", "+SMTP_PASS=@", "Passphrase: @", "Password：@", "Password → @", "Password - @",
	"<password>@</password>", "<b>Password:</b> @", `<add key="Password" value="@"/>`, "The password is `@`.", `the password for staging is "@"`,
	"**API key:** @", "**Client secret:** @", "| Access token | @ |", `"{\"password\": \"@\"}"`, `"user: ann\npassword: @\nport: 1"`,
	`const password: string = "@"`, `password: Optional[str] = '@'`, `static DB_PASSWORD: &'static str = "@";`, `password?: string | null = "@"`,
	`val password:String="@"`, `var password string = "@"`, `Dim password As String = "@"`, `char password[] = "@";`,
	"ENV DB_PASSWORD @", `ENV API_TOKEN "@"`, "setenv PGPASSWORD @", `define('DB_PASSWORD', '@');`, `os.Setenv("API_TOKEN", "@")`,
	"CREATE USER a IDENTIFIED BY '@';", "alter user a identified with mysql_native_password by '@'", "CREATE ROLE a LOGIN PASSWORD '@';",
	"create user a with encrypted password '@'", "mysql -u root -p@ db", "sudo /usr/bin/mysqldump -p'@' db", "sshpass -p @ ssh h", `sshpass -p "@" ssh h`,
	"docker login -u me -p @ example.com", "redis-cli -h db \\\n  -a @ ping", "mongosh -u ann -p @", "- login: admin / @", "**Credentials:** `root` / `@`",
}

// These need a value that is no plain word.
var inSentences = []string{
	"The password is @", "the password for the staging database is @ and it expires", "Log in with password @ first", "user ann, password: @, port 1",
	"my API key is @", "the token was @", "login --password @ --verbose", "curl -u ann:@ https://example.com", "pwd: @", "password is: @",
	"machine example.com login ann password @", "Server=db;User Id=ann;Password=@", "Secret Access Key: @", "Login: ann / @ on staging",
}

// maskEveryWay returns a text as each caller shows it.
func maskEveryWay(text string) []string {
	shown := []string{Text(text, nil), new(Strict).Document(text), Mask(text)}
	if !strings.Contains(text, "\n") {
		shown = append(shown, new(Strict).Line(text), Lines(nil)(text))
	}
	return shown
}

// The values are made of characters that the forms lack, so that any piece shows.
func TestNothingOfALabelledValueIsLeft(t *testing.T) {
	check := func(forms []string, values ...string) {
		for _, form := range forms {
			for _, value := range values {
				for _, shown := range maskEveryWay(strings.ReplaceAll(form, "@", value)) {
					if strings.ContainsAny(shown, "JjZz90!%^") || !strings.Contains(shown, mask) {
						t.Errorf("%q with %q is shown as %q", form, value, shown)
						break
					}
				}
			}
		}
	}
	check(labelledForms, "jzjzjz9!j", "Jz9%j^z0#j@z", "9jZ/jz+0Jz.jZ9zj0J=", "jzjjzzjz", "z9&j;z(0)j!")
	check(inSentences, "jzjzjz9!j", "Jz9%j^z0#j", "9jZ/jz+0Jz.jZ9zj0J=")
	check([]string{"- **Password:** @", "Passphrase: @", "password: @", "| Password | @ |", `password = "@"`, "Password: `@`"}, "jzj zzj jjz9 zjz")
}

func TestWhatSurroundsAValueStays(t *testing.T) {
	for text, want := range map[string]string{
		"- **Password:** hunter2!x":                      "- **Password:** [redacted]",
		"| Password | `hunter2!x` | staging |":           "| Password | `[redacted]` | staging |",
		"The password is hunter2!x, as before":           "The password is [redacted], as before",
		`"{\"password\": \"hunter2\", \"user\": \"a\"}"`: `"{\"password\": \"[redacted]\", \"user\": \"a\"}"`,
		`{"password": "hun\"ter2", "user": "a"}`:         `{"password": "[redacted]", "user": "a"}`,
	} {
		if got := Text(text, nil); got != want {
			t.Errorf("%q is shown as %q", text, got)
		}
	}
	for text, want := range map[string]string{
		"- **Password:** hunter2!x":            "- **Password:** [redacted]",
		`const password: string = "hunter2!x"`: `const password: string = [redacted]`,
	} {
		if got := new(Strict).Line(text); got != want {
			t.Errorf("in settings %q is shown as %q", text, got)
		}
	}
}

func TestCodeAndProseStay(t *testing.T) {
	for line := range strings.Lines(`password: string;
    password: str
  password: Optional[str] = None
	Password: cfg.Password,
	token := lexer.Next()
	token = next_token
connect(user=user, password=password)
password = os.environ["DB_PASSWORD"]
password: ${{ secrets.DB_PASSWORD }}
DB_PASSWORD=$DB_PASSWORD
API_KEY=<your key>
password_file: /run/secrets/db1
PWD=/home/ann/app2
if password == "" {
    password: The password of the user.
The password is required, and the token is invalid.
The password is SHA256-hashed.
**Password:** see the vault
| Password | The user's password |
max_tokens: 128000
{"input_tokens": 123456, "token_type": "Bearer", "key": "Escape"}
cache_key: 3f9a1c0b7d2e4f6a8b1c3d5e7f9a0b2c
--- PASS: TestToken2 (0.00s)
PASS: test_login_v2
SyntaxError: Unexpected token: '<'
commit 3f9a1c0b7d2e4f6a8b1c3d5e7f9a0b2c4d6e8f01
const begin = "-----BEGIN PRIVATE KEY-----"; parseTheKeyThatFollowsIt(begin)
Basic authentication/authorization
	'a': encodePath | encodeUserPassword | encodeZone,
usage: login <password> [options]
Unpacking libsecret-1-0:amd64 (0.20.5-3)
	hasPassword := flags&mask2 != 0
def connect(password: str, user: str = "annabel"):
const token: Token = lexer.next2()
var password string = readLine()
ENV DB_PASSWORD $DB_PASSWORD
pick(user, "password", "username")
setError("password", "mismatch")
A row is identified by 'rowid', and the wrong password 'attempts' are counted.
CREATE USER a WITH PASSWORD '%s'
mysql -u root -p shop2024 && mkdir -pv out
docker run --name mysql -p3306:3306 mysql
find /var/lib/mysql -print0
sshpass -f secret.txt ssh -p 2222 host
docker login -u me --password-stdin; docker run -p 8080:80 app
Never use docker login -p in a script, nor the redis-cli -a option.
Login: Google / GitHub
login: OAuth2 / OpenID
`) {
		if got := Text(line, nil); got != line {
			t.Errorf("%q is shown as %q", line, got)
		}
	}
}

func TestACommandShowsAllThatItRuns(t *testing.T) {
	for command, want := range map[string]string{
		"export token=abcdef;rm -rf build":      "export token=[redacted];rm -rf build",
		"TOKEN=abcdef1;reboot":                  "TOKEN=[redacted];reboot",
		"echo password: hunter2|sh":             "echo password: [redacted]|sh",
		`PASSWORD="hunter2$(rm -rf build)" run`: `PASSWORD="[redacted]$(rm -rf build)" run`,
		"echo **password:** ⏎ reboot":           "",
		"echo password: `reboot`":               "",
		"mysql -u root -phunter2x9 db;reboot":   "mysql -u root -p[redacted] db;reboot",
		"sshpass -p a1b2$(reboot) ssh h":        "sshpass -p [redacted]$(reboot) ssh h",
		"sshpass -p '' reboot":                  "",
		"redis-cli -a\nreboot":                  "",
		"TOKEN= ./setup2.sh":                    "",
		"password: |\n  reboot":                 "",
		"rm -rf token=abcdef/../../src":         "",
		"echo -----BEGIN PRIVATE KEY-----\nrm -rf build\necho -----END PRIVATE KEY-----": "",
	} {
		if want == "" {
			want = command
		}
		if got := Command(command, nil); got != want {
			t.Errorf("%q is shown as %q", command, got)
		}
	}
}
