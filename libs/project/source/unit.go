package source

import "go/ast"

// role says what a unit is.
type role uint8

const (
	// roleDeclaration is a constant, a field, a signature or anything else that no test needs to run.
	roleDeclaration role = iota
	// roleImport is an import or a list of exports.
	roleImport
	// roleContainer is the file, a class, a type or a module.
	roleContainer
	// roleFunction is a function with a name, and roleClosure is the body of one without.
	roleFunction
	roleClosure
	// roleStatement is any statement that has no role of its own below.
	roleStatement
	roleIf
	roleLoop
	// roleLabel heads a block and does not run by itself: else, case, catch, finally or a match arm.
	roleLabel
)

// effect says what a simple statement does.
type effect uint8

const (
	effectOther effect = iota
	// effectReturn gives a value back to the caller.
	effectReturn
	// effectLeave is a break, a continue, or a return without a value.
	effectLeave
	// effectReport prints or logs.
	effectReport
	// effectFail raises an error, passes one on, or exits with one.
	effectFail
)

// span is a range of tokens. It includes from and excludes to.
type span struct{ from, to int }

func (s span) empty() bool {
	return s.to <= s.from
}

// unit is a node of an outline. It owns the tokens of its span that none of its children own, so the unit of an if
// statement owns the condition and not the body.
type unit struct {
	span
	role     role
	parent   *unit
	children []*unit
	// function is the nearest function or closure around the unit, or nil.
	function *unit

	// name is that of a function or a container. A Go method's name starts with its type, as in "Stack.Push".
	name string
	// defines lists other names that the unit defines.
	defines []string
	// test is the name by which a runner knows the unit, if it is a test.
	test string
	// computedTest is true for a test whose name is known only when it runs.
	computedTest bool
	// testCode is true inside a test that shares its file with product code.
	testCode bool
	// clause is true for a later part of the parent statement, such as an else or a case.
	clause bool
	// handlesError is true for a branch that is taken only after an error.
	handlesError bool
	effect       effect

	// site is where a mark goes. A statement without one runs whenever its parent does, unless it is unmarkable.
	site       *site
	unmarkable bool

	// condition can be negated. value is what a statement returns or assigns, or a declaration's initial value.
	condition, value span
	// body is the inside of a function.
	body span
	// valueType is the declared type of value, or of a function's result.
	valueType span
	// signature is set for Go functions.
	signature *ast.FuncType
	// skippable statements can be left out without a compiler refusing the file.
	skippable bool

	// The rest is derived once the finder is done.
	tokens []int
	// key is the text of the unit's own tokens. A finder may start it with other text that matters.
	key   string
	depth int
	// position is the index among the parent's children.
	position int
	// definition is the nearest function or container, which may be the unit itself.
	definition *unit
	// qualified is a definition's name after those of the definitions around it.
	qualified string
	// onlyFails is true for a branch that only reports or passes on an error, and exempt for what it holds.
	onlyFails, exempt bool

	// partner is the same unit in the other version, perhaps edited.
	partner *unit
	changed bool
	// holdsChange is true for a definition in which something was added, edited or deleted.
	holdsChange bool
}

// add makes a child that starts at a token. The caller sets its end.
func (u *unit) add(r role, from int) *unit {
	child := &unit{span: span{from, from}, role: r, parent: u, function: u.function}
	child.testCode = u.testCode
	child.unmarkable = u.unmarkable
	if u.role == roleFunction || u.role == roleClosure {
		child.function = u
	}
	u.children = append(u.children, child)
	return child
}

// addSpan makes a child whose end is known.
func (u *unit) addSpan(r role, s span) *unit {
	child := u.add(r, s.from)
	child.to = s.to
	return child
}

// addClause makes a later part of a compound statement.
func (u *unit) addClause(r role, from int) *unit {
	child := u.add(r, from)
	child.clause = true
	return child
}

func (u *unit) isDefinition() bool {
	return u.role == roleFunction || u.role == roleContainer
}

// runs reports whether the unit is a statement of any kind.
func (u *unit) runs() bool {
	return u.role == roleStatement || u.role == roleIf || u.role == roleLoop
}

// block returns the children that make up the unit's own body.
func (u *unit) block() []*unit {
	var block []*unit
	for _, child := range u.children {
		if !child.clause && child.role != roleClosure {
			block = append(block, child)
		}
	}
	return block
}

// lastClause returns the else of an if statement, or nil.
func (u *unit) lastClause() *unit {
	if n := len(u.children); n > 0 && u.children[n-1].clause {
		return u.children[n-1]
	}
	return nil
}

// sibling returns the unit at a distance from this one among its parent's children, or nil.
func (u *unit) sibling(distance int) *unit {
	at := u.position + distance
	if u.parent == nil || at < 0 || at >= len(u.parent.children) {
		return nil
	}
	return u.parent.children[at]
}
