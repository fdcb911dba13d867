package source

import (
	"fmt"
	"strings"
	"unicode/utf16"
)

const eslintDisable = "/* eslint-disable */ "

// javaScriptMarkHelper takes the first number and the directory. It imports nothing, so it suits every module
// system and no module mock reaches it. Where Node is too old to hand out fs, or a test spies on it, the mark is
// written by a child process. The call at the end binds fs before a test can replace its functions.
const javaScriptMarkHelper = `function __r1_%[1]d(i) {
	if (__r1_%[1]d[i] !== true) __r1_record_%[1]d(i);
}
function __r1_record_%[1]d(i) {
	try {
		var node = globalThis.process, state = __r1_record_%[1]d, path = "%[2]s" + (%[1]d + i);
		if (!state.mkdir && node.getBuiltinModule) state.mkdir = node.getBuiltinModule("fs").mkdirSync;
		if (i < 0) return;
		__r1_%[1]d[i] = true;
		if (state.mkdir && !state.mkdir.mock) state.mkdir(path);
		else if (node.getBuiltinModule || node.binding("fs").internalModuleStat(path) < 0) {
			var stdio = [{type: "ignore"}, {type: "ignore"}, {type: "ignore"}];
			node.binding("spawn_sync").spawn({file: "/bin/mkdir", args: ["mkdir", path], stdio: stdio});
		}
	} catch (ignored) {}
}
__r1_record_%[1]d(-1);`

func javaScriptMarks(o *outline, m marking) (calls []string, helpers []edit) {
	for i := range m.units {
		// The helper is missing where a function was turned into text and sent to a browser or a worker.
		calls = append(calls, fmt.Sprintf(`typeof __r1_%[1]d === "function" && __r1_%[1]d(%[2]d)`, m.first, i))
	}
	helper := fmt.Sprintf(javaScriptMarkHelper, m.first, escaped(utf16.Encode([]rune(m.dir)), `\u%04x`))
	// One comment keeps TypeScript from checking one line.
	oneLine := strings.NewReplacer("\n", " ", "\t", "").Replace(helper)
	return calls, []edit{insert(o.tokens[0].start, eslintDisable), o.appended("// @ts-ignore\n;" + oneLine)}
}

func javaScriptQuiet(o *outline) []edit {
	return []edit{insert(o.codeStart(), eslintDisable+"// @ts-nocheck\n")}
}

// javaScriptNudgeHelper copies what it changes. It cannot reach the private fields of a class's instance.
const javaScriptNudgeHelper = `
;function __r1_nudge(v, depth) {
	if (depth === undefined) depth = __r1_depth();
	if (depth === 0 || v === null) return v;
	var inner = function (item) { return __r1_nudge(item, depth - 1); };
	var tag = {}.toString.call(v);
	if (typeof v === "boolean") return !v;
	if (typeof v === "number") return v + 1;
	if (typeof v === "bigint") return v + globalThis.BigInt(1);
	if (typeof v === "string") return v + "X";
	if (tag === "[object Promise]") return v.then(function (item) { return __r1_nudge(item, depth); });
	if (tag === "[object Array]") return v.map(inner).concat(v.length ? v.slice(-1) : [0]);
	if (tag === "[object Date]") return new v.constructor(v.getTime() + 86400000);
	if (tag === "[object Set]") return new Set(v.size ? Array.from(v).slice(1) : [0]);
	if (tag === "[object Map]") return new Map(Array.from(v, function (e) { return [e[0], inner(e[1])]; }));
	var prototype = tag === "[object Object]" && !v.$$typeof && Object.getPrototypeOf(v);
	if (/(Generator|Iterator)]$/.test(tag) && v[Symbol.iterator]) {
		var next = function () { var step = v.next(); return step.done ? step : {value: inner(step.value)}; };
		var iterator = {next: next};
		iterator[Symbol.iterator] = function () { return iterator; };
		return iterator;
	}
	if (prototype === false || Object.keys(v).length === 0) return v;
	var other = Object.create(prototype);
	Object.keys(v).forEach(function (key) { other[key] = inner(v[key]); });
	return other;
}`

func javaScriptNudge(o *outline, u *unit) twins {
	value := u.value
	if !value.empty() && o.is(value.from, "*") {
		// The star belongs to "yield*".
		value.from++
	}
	isOpaque := o.is(value.from, "null", "undefined", "this") && value.to == value.from+1
	isOpaque = isOpaque || o.is(value.from, "function", "class") || o.isKind(value.from, kindMarkup)
	if value.empty() || u.effect == effectFail || isOpaque || o.search(value, "=>") < value.to {
		return twins{}
	}
	call := wrap{" __r1_nudge((", "))"}
	edits := o.wrappedTwins(value, wrapTwins{call, call})
	return o.withNudgeHelper(edits, javaScriptNudgeHelper, "function __r1_depth() { return %d; }")
}
