package source

import "github.com/r1/r1/libs/text/lazy"

// These patterns match the start of a statement, with spaces only between words.
const (
	// errorValue matches "err", "parseError", "ErrClosed" and "new TypeError".
	errorValue = `(new [\w.]*(Error|Exception)|e|ex|exc|\w*(?i:err|error)|[eE]rr[A-Z]\w*)\b`
	// raises matches "raise X" and "throw(e)".
	raises = `(raise|throw)\b`
	// panics matches "panic(x)", "log.Fatalf(x)" and "anyhow::bail!(x)".
	panics = `panic\(|[\w.]+\.(Fatal|Panic)\w*\(|(\w+::)?(panic|unreachable|bail)!`
	// exits matches "os.Exit(1)" and "process.exitCode=2", but not "sys.exit(0)" or "sys.exit(main())".
	exits = `([\w.:]+[.:])?[eE]xit\((-?[1-9]|f?")|process\.exitCode=[1-9]`
	// passesOn matches "Err(e)", "Promise.reject(e)", "callback(err)" and "http.Error(w, text, 500)".
	passesOn = `Err\(|(Promise\.)?reject\(|(callback|cb|done|next)\(` + errorValue + `[,)(]|` +
		`http\.Error\(|parser\.error\(`

	// prints matches "print(x)", "fmt.Fprintln(w, x)", "eprintln!(x)" and "System.err.println(x)".
	prints = `e?print(ln)?!?\(|fmt\.F?[pP]rint\w*\(|System\.(err|out)\.print|(sys|process)\.stderr\.write\(`
	// logs matches "self.logger.warning(x)", "console.error(x)" and "log::warn!(x)".
	logs = `(\w+\.)*_*(?i:log|logger|logging|slog|console|warnings)\.\w+\(|(\w+::)?(error|warn|info|debug)!`
	// traces matches "e.printStackTrace()" and "traceback.print_exc()".
	traces = `\w+\.printStackTrace\(|traceback\.print_\w+\(`
	// composes matches `msg = "too long"`, which is the first half of a raise.
	composes = `(const |let |String )?(msg|message):?=\(?(f?"|format!|fmt\.Sprintf)`
)

var (
	failingStatement   = lazy.Regexp(`^(return )?(` + raises + `|` + panics + `|` + exits + `|` + passesOn + `)`)
	reportingStatement = lazy.Regexp(`^(` + prints + `|` + logs + `|` + traces + `|` + composes + `)`)
	// ErrorCondition matches "err != nil", "err" and "let Err(e) = f()".
	ErrorCondition = lazy.Regexp(`^(\w*(?i:err|error)(!==?(nil|null))?$|(let )?Err\()`)
)

// EffectOf classifies a simple statement, given without its semicolon.
func (o *Outline) EffectOf(s Span) Effect {
	text := o.Opening(s)
	switch {
	case failingStatement.MatchString(text):
		return EffectFail
	case reportingStatement.MatchString(text):
		return EffectReport
	case o.Is(s.From, "break", "continue"), text == "return":
		return EffectLeave
	case o.Is(s.From, "return"):
		return EffectReturn
	}
	return EffectOther
}

// onlyFails reports whether a unit is a branch that does nothing but report or pass on an error.
func onlyFails(u *Unit) bool {
	isBranch := u.Role == RoleIf || u.Role == RoleLabel && u.Clause
	if !isBranch {
		return false
	}
	fails, reports := false, false
	for _, statement := range u.block() {
		switch statement.Effect {
		case EffectFail:
			fails = true
		case EffectReport:
			reports = true
		case EffectLeave:
		default:
			return false
		}
	}
	return fails || reports && u.HandlesError
}
