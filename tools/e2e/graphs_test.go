package e2e

import (
	"cmp"
	"fmt"
	"strings"
)

// These are the bodies of the deterministic skills that the tests run.

const shout = `
inputs  = { s = string }
outputs = string
node "pure_fn" "a" {
  registry_ref = "stdlib:upper"
  input        = inputs.s
}
return = a.value`

const twice = `
inputs       = { s = string }
outputs      = string
capabilities = { skill = { allowed_callees = ["shout"] } }
node "skill_call" "a" {
  skill = "shout"
  input = inputs
}
return = "${a}${a}"`

const setAnswer = `
inputs       = { to = int }
outputs      = string
capabilities = { fs = { write_paths = ["answer.txt"] } }
node "fs_write" "a" {
  path    = "answer.txt"
  content = "${inputs.to}\n"
}
return = a.path`

// setAnswerByCommand tries to read and to write more than it may.
const setAnswerByCommand = `
inputs       = { to = int }
outputs      = string
capabilities = { fs = { write_paths = ["answer.txt"] }, shell = { allow_commands = ["sh *"] } }
node "shell_exec" "a" {
  command   = ["sh", "-c", "cat check.sh >> answer.txt || echo 42 | tee answer.txt > other"]
  cache_key = 1
}
return = a.stdout`

const isAnswer = `
inputs       = {}
outputs      = { passed = bool, found = string }
capabilities = { fs = { read_paths = ["."] }, shell = { allow_commands = ["cat answer.txt"] } }
node "shell_exec" "a" {
  command   = "cat answer.txt"
  cache_key = 1
}
return = { passed = cel("a.stdout == '42\\n'"), found = a.stdout }`

// bump changes each 1 in a file to 2.
const bump = `
inputs       = string
outputs      = int
capabilities = { fs = { read_paths = ["d"], write_paths = ["d"] } }
node "fs_read" "a" {
  path = inputs
}
node "fs_write" "b" {
  path    = inputs
  content = cel("a.content.replace('1', '2')")
}
return = b.bytes`

// readsLatin1 takes a URL, and the field to return.
const readsLatin1 = `
inputs       = {}
outputs      = string
capabilities = { shell = { allow_commands = ["printf *"] }, network = { allow_domains = ["127.0.0.1"] } }
node "shell_exec" "a" {
  command   = ["printf", "caf\\351"]
  cache_key = 1
}
node "http_get" "b" {
  url       = %q
  cache_key = 1
}
return = "<${%s}>"`

const everyKind = `
inputs  = { url = string, name = string }
outputs = list(string)
capabilities = {
  network = { allow_domains = ["127.0.0.1"], allow_methods = ["GET", "POST"] }
  fs      = { read_paths = ["answer.txt"], write_paths = ["out"] }
  shell   = { allow_commands = ["printf *"] }
  llm     = { budget_usd = 0.1, max_calls = 1 }
  ledger  = { read_node_types = ["note"], write_node_types = ["note"] }
  skill   = { allowed_callees = ["shout"] }
}
node "http_get" "got" {
  url = inputs.url
  cache_key = inputs
}
node "http_post" "posted" {
  url = inputs.url
  body = { name = inputs.name }
  cache_key = inputs
}
node "shell_exec" "printed" {
  command = "printf [%s] ${inputs.name}"
  cache_key = inputs
}
node "fs_read" "file" {
  path = "answer.txt"
}
node "fs_write" "written" {
  path = "out/copy"
  content = file.content
}
node "llm_call" "asked" {
  model = "default"
  input = inputs.name
  outputs = { score = int }
  cache_key = inputs
}
node "ask_user" "sure" {
  question_id = "sure"
  question_text = "Sure?"
  answer_schema = bool
  cache_key = 1
}
node "ledger_write" "noted" {
  node_type = "note"
  input = "remember"
}
node "ledger_read" "notes" {
  node_type = "note"
  limit = 1
  after = ["noted"]
}
node "map" "loud" {
  over = notes.records
  max_items = 1
  node "skill_call" {
    skill = "shout"
    input = { s = item.content }
  }
}
node "fs_write" "never" {
  path = "out/never"
  content = ""
}
node "branch" "chosen" {
  predicate = sure.value
  then = "yes"
  else = never.path
}
node "emit_annotation" "zz" {
  message = "checked"
  after = ["named"]
}
node "assert" "named" {
  predicate = "inputs.name != ''"
  message = "give a name"
}
node "emit_artifact" "report" {
  name = "a/report.txt"
  content = got.body
}
node "emit_annotation" "remark" {
  path = "answer.txt"
  message = "looked at"
}
return = [got.body, posted.body, printed.stdout, "${asked.score}", cel("loud.value[0]"), chosen.value]`

// oneNode is a skill whose one node is called a.
type oneNode struct {
	// inputs and outputs are string unless they are given.
	inputs, outputs string
	capabilities    string
	kind            string
	settings        []string
	returns         string
}

func (n oneNode) String() string {
	const format = "inputs = %s\noutputs = %s\ncapabilities = { %s }\nnode %q \"a\" {\n%s\n}\nreturn = %s"
	inputs, outputs := cmp.Or(n.inputs, "string"), cmp.Or(n.outputs, "string")
	return fmt.Sprintf(format, inputs, outputs, n.capabilities, n.kind, strings.Join(n.settings, "\n"), n.returns)
}

// commandSkill returns a skill that runs a command, given as HCL, and returns what that prints.
func commandSkill(capabilities, command string) string {
	settings := []string{"command = " + command, "cache_key = inputs"}
	return oneNode{capabilities: capabilities, kind: "shell_exec", settings: settings, returns: "a.stdout"}.String()
}
