package e2e

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/testenv"
)

func TestToolchainsAreLentAndTheUsersFilesAreNot(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox string) {
		project := files{".gitignore": ".venv\nnode_modules\n", "package.json": "{}", "answer.txt": "41\n"}
		w := newWorld(t, project, nil)
		w.serve(turns(
			bash("cd "+w.dir+"; cat bin/deploy.sh other/.env; cd - >/dev/null; env; grep -rh '' .venv node_modules"),
			bash("single binary; linked; . .venv/bin/activate && test $VIRTUAL_ENV = $PWD/.venv && echo activated"),
			fix, done))
		w.write(files{
			"../bin/deploy.sh": "#!/bin/sh\nssh private-host\n", "../other/.env": "A=private-setting\n",
			"../bin/is-42":       "#!/bin/sh\ngrep -qx 42 answer.txt\n",
			"../tool/pyvenv.cfg": "", "../tool/lib/word": "linked\n",
			"../tool/bin/linked": "#!/bin/sh\ncat $(dirname $(readlink -f $0))/../lib/word\n",
			".venv/pyvenv.cfg":   "", ".venv/pip.conf": "[global]\nindex-url = https://me:private-password@a.example\n",
			".venv/bin/activate":                      "export A=private-variable\n",
			".venv/lib/python3.12/site-packages/a.py": "a_package\n",
			"node_modules/.cache/bundle.js":           "private-build\n", "node_modules/b/index.js": "b_package\n",
		})
		w.exec("sh", "-c", "cd ..; cp /bin/echo bin/single; chmod +x bin/* tool/bin/*; ln -s ../tool/bin/linked bin")
		w.env = append(w.env, "PATH="+w.dir+"/bin:"+w.dir+"/other:"+os.Getenv("PATH"),
			"PIP_EXTRA_INDEX_URL=https://a.example/aB3dE5fG7h/simple")

		w.ends(contracts.Verified, "run", "make the answer 42", "--no-plan", "--critic", "rules", "--check", "is-42",
			"--sandbox", sandbox, "--json")
		w.lacks(w.heard(1), "private-", "aB3dE5fG7h")
		w.contains(w.heard(1), "a_package", "b_package", "PIP_EXTRA_INDEX_URL=https://a.example/")
		equal(w, "the tools", w.heard(2), "binary\nlinked\nactivated\n")
	})
}

func TestAWideFileAndATokenInTheGoalStayOutOfTheRecord(t *testing.T) {
	const password = "correct-horse"
	token := "ghp_" + strings.Repeat("Ab1", 12)
	w := newWorld(t, answerProject, turns(bash("cat .env | tr -d '\\0'; cat .env"), fix, done))
	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	wide, err := encoder.String("APP=shop\r\nDB_PW=" + password + "\r\n")
	w.must(err)
	w.write(files{".env": wide})
	args := simple("--grant-file", ".env")
	args[1] += ", and push with " + token

	r := w.ends(contracts.Verified, args...)
	w.contains(r.stderr, "the goal holds what looks like a credential")
	w.contains(w.heard(1), "DB_PW=[redacted DB_PW]")
	narrow := strings.NewReplacer("\x00", "", "\ufffd", "")
	w.lacks(narrow.Replace(w.published(r)+w.heard(1)), password, token)
	w.contains(w.checkReceipt(r.Receipt).Goal, "push with [masked]")
	w.contains(w.r1(simple("--check", "login "+token)...).Error, "holds a credential")
	fork := w.ends(contracts.Verified, "fork", r.Mission, "--at", "1", "--hint", "use "+token, "--json")
	w.lacks(w.published(fork), token)
}

func TestAGrantedSecretThatIsTypedStaysOutOfTheLog(t *testing.T) {
	const variable, inFile = "correct-horse", "battery-staple"
	script, arrived := hold(0, turns(fix, done))
	w := newWorld(t, answerProject, script)
	w.write(files{".env": "MAIL_PASSWORD=" + inFile + "\n"})
	elsewhere := *w // Another terminal lacks the variable.
	w.env = append(slices.Clip(w.env), "DB_PASSWORD="+variable)
	run := w.start(simple("--env", "DB_PASSWORD", "--grant-file", ".env")...)
	<-arrived
	id := w.r1("status", "latest", "--json").Mission

	ui := elsewhere.start("ui")
	testenv.Eventually(w, "the link is printed", func() bool { return strings.HasSuffix(ui.stdout.String(), "\n") })
	address, token, _ := strings.Cut(strings.Fields(ui.stdout.String())[1], "/#token=")
	console := &office{world: w, url: address}
	status, _, _ := console.request(http.MethodPost, "/v1/missions/"+id+"/steer", token,
		`{"text": "console `+variable+" "+inFile+`"}`, "Content-Type", "application/json")
	equal(w, "the console's answer", status, http.StatusOK)
	elsewhere.exits(0, "steer", id, "terminal "+variable)
	elsewhere.r1("cancel", id)
	run.wait()

	stored := w.r1("events", id).stdout + w.exec("sh", "-c", `cat "$R1_HOME"/bus/jetstream/*/streams/R1_LOG/msgs/*.blk`)
	w.contains(stored, "console [redacted DB_PASSWORD] [redacted MAIL_PASSWORD]", "terminal [redacted DB_PASSWORD]")
	w.lacks(stored, variable, inFile)
}

func TestAServerKeepsAGrantedSecretOutOfTheLog(t *testing.T) {
	const granted = "correct-horse"
	script, arrived := hold(0, turns(fix, done))
	o := newOffice(newWorld(t, answerProject, script), "env: [DB_PW]\n", "DB_PW="+granted)
	args := simple("--env", "DB_PW", "--detach")
	args[1] += " as " + granted
	id := o.exits(0, args...).Mission
	<-arrived
	o.exits(0, "steer", id, "try "+granted)
	events := o.r1("events", id).stdout
	o.contains(events, "42 as [redacted DB_PW]", "try [redacted DB_PW]")
	o.lacks(events, granted)
}
