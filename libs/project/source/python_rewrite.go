package source

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

// pythonMarkHelper takes the directory and a range of numbers. It gives the module one name for each mark, which
// holds a function until the mark is written and None from then on. Mocks of os do not reach the posix module.
const pythonMarkHelper = `from posix import mkdir
def mark(number):
 def record(module=module, mkdir=mkdir):
  module['_r1_%%d' %% number] = None
  try: mkdir(b'%s' + b'%%d' %% number)
  except BaseException: pass
 return record
for number in range(%d, %d): module['_r1_%%d' %% number] = mark(number)`

// pythonExec returns an expression that runs a helper in a namespace of its own, and whose value is None.
func pythonExec(helper string) string {
	return "exec(" + strconv.Quote(helper) + ", {'module': globals()})"
}

func pythonMarks(o *outline, m marking) (calls []string, helpers []edit) {
	dir := escaped([]byte(m.dir), `\x%02x`)
	define := pythonExec(fmt.Sprintf(pythonMarkHelper, dir, m.first, m.first+len(m.units)))
	definition, runsEarlier := pythonDefinitionSite(o, define)
	for i, u := range m.units {
		call := fmt.Sprintf("(_r1_%[1]d and _r1_%[1]d())", m.first+i)
		if runsEarlier && o.start(u.span) < definition.start {
			call = fmt.Sprintf("('_r1_%d' not in globals() and %s or %s)", m.first, define, call)
		}
		calls = append(calls, call)
	}
	return calls, []edit{definition}
}

// pythonDefinitionSite finds the first place for a statement of the module that moves no line: a line without code,
// or the start of a simple statement. It also reports whether the module may run code before that place.
func pythonDefinitionSite(o *outline, statement string) (definition edit, runsEarlier bool) {
	for _, u := range o.root.children {
		if o.is(u.from, "from") && o.is(u.from+1, "__future__") {
			continue
		}
		if offset, ok := freeLineBefore(o, u.from); ok {
			return insert(offset, statement+" "), runsEarlier
		}
		if u.site != nil && u.site.start == o.start(u.span) {
			return insert(u.site.start, statement+"; "), runsEarlier
		}
		isPlainFunction := o.is(u.from, "def", "async") && u.role == roleFunction && !o.contains(u.value, "(")
		runsEarlier = runsEarlier || !isPlainFunction
	}
	return o.appended(statement), runsEarlier
}

// codingLine matches "# -*- coding: latin-1 -*-".
var codingLine = lazy.Regexp(`^[ \t\f]*#.*coding[:=]`)

// freeLineBefore returns the start of the line above a token, if that line is blank or an ordinary comment.
func freeLineBefore(o *outline, i int) (offset int, ok bool) {
	line := o.line(i)
	if line < 2 || !o.tokens[i].startsLine {
		return 0, false
	}
	offset = o.lineStarts[line-2]
	if offset < o.codeStart() || i > 0 && offset < o.tokens[i-1].end {
		return 0, false
	}
	return offset, !codingLine.MatchString(o.src[offset:lineEnd(o.src, offset)])
}

// pythonNudgeHelper copies what it changes, and leaves alone what it cannot. DEPTH is how deep into a value it goes.
const pythonNudgeHelper = `import collections, copy, datetime, enum, numbers, pathlib
def nudge(v, depth=DEPTH):
 try:
  if depth == 0 or v is None or callable(v): return v
  inner = lambda item: nudge(item, depth - 1)
  if isinstance(v, enum.Enum): return next(member for member in type(v) if member is not v)
  if isinstance(v, bool): return not v
  if isinstance(v, numbers.Number): return v + 1
  if isinstance(v, str): return v + 'X'
  if isinstance(v, (bytes, bytearray)): return v + b'X'
  if isinstance(v, (datetime.date, datetime.timedelta)): return v + datetime.timedelta(1)
  if isinstance(v, tuple): return getattr(v, '_make', type(v))([inner(item) for item in v])
  if isinstance(v, list): return type(v)([inner(item) for item in v] + (v[-1:] or [0]))
  if isinstance(v, (set, frozenset)): return type(v)(list(v)[1:] if v else [0])
  if isinstance(v, collections.deque): return collections.deque(inner(list(v)))
  if isinstance(v, pathlib.PurePath): return v / 'X'
  is_stream = type(v).__module__ in ('builtins', 'itertools') and hasattr(v, '__iter__')
  if is_stream and not isinstance(v, dict): return (inner(item) for item in v)
  if isinstance(v, dict):
   other = copy.copy(v)
   for key in v: other[key] = inner(v[key])
   return other
  try: return v + 1
  except Exception: pass
  is_ours = type(v).__module__.split('.')[0] == module['__name__'].split('.')[0]
  if not is_ours and not hasattr(v, '__dataclass_fields__'): return v
  other = copy.copy(v)
  if other is not v: vars(other).update(inner(dict(vars(v))))
  return other
 except Exception: return v
module['_r1_nudge'] = nudge`

var pythonNudgeWraps = wrapTwins{pythonNudgeWrap("4"), pythonNudgeWrap("0")}

// pythonNudgeWrap calls the helper, and defines it on first use.
func pythonNudgeWrap(depth string) wrap {
	define := pythonExec(strings.Replace(pythonNudgeHelper, "DEPTH", depth, 1))
	return wrap{" (globals().get('_r1_nudge') or " + define + " or _r1_nudge)((", "))"}
}

func pythonNudge(o *outline, u *unit) twins {
	isOpaque := o.is(u.value.from, "None", "lambda", "NotImplemented") && !o.is(u.value.from+1, ",", "if")
	if u.value.empty() || u.effect == effectFail || isOpaque {
		return twins{}
	}
	return o.wrappedTwins(u.value, pythonNudgeWraps)
}
