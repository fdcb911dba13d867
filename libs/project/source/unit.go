package source

// role says what a unit is.
type role uint8

// The roles.
const (
	// RoleDeclaration is a constant, a field, a signature or anything else that no test needs to run.
	RoleDeclaration role = iota
	// RoleImport is an import or a list of exports.
	RoleImport
	// RoleContainer is the file, a class, a type or a module.
	RoleContainer
	// RoleFunction is a function with a name, and roleClosure is the body of one without.
	RoleFunction
	RoleClosure
	// RoleStatement is any statement that has no role of its own below.
	RoleStatement
	RoleIf
	RoleLoop
	// RoleLabel heads a block and does not run by itself: else, case, catch, finally or a match arm.
	RoleLabel
)

// Effect says what a simple statement does.
type Effect uint8

// The effects.
const (
	EffectOther Effect = iota
	// EffectReturn gives a value back to the caller.
	EffectReturn
	// EffectLeave is a break, a continue, or a return without a value.
	EffectLeave
	// EffectReport prints or logs.
	EffectReport
	// EffectFail raises an error, passes one on, or exits with one.
	EffectFail
)

// Span is a range of tokens. It includes From and excludes To.
type Span struct{ From, To int }

// Between makes a span.
func Between(from, to int) Span { return Span{from, to} }

// Empty reports whether the span holds no token.
func (s Span) Empty() bool {
	return s.To <= s.From
}

// Unit is a node of an outline. It owns the tokens of its span that none of its children own, so the unit of an if
// statement owns the condition and not the body.
type Unit struct {
	Span
	Role     role
	Parent   *Unit
	Children []*Unit
	// Function is the nearest function or closure around the unit, or nil.
	Function *Unit

	// Name is that of a function or a container. It may start with a type, as in "Stack.Push".
	Name string
	// Defines lists other names that the unit defines.
	Defines []string
	// Test is the name by which a runner knows the unit, if it is a test.
	Test string
	// ComputedTest is true for a test whose name is known only when it runs.
	ComputedTest bool
	// TestCode is true inside a test that shares its file with product code.
	TestCode bool
	// Clause is true for a later part of the parent statement, such as an else or a case.
	Clause bool
	// Extends is true for a container that adds methods to a type which is declared elsewhere.
	// Derivable is true if the type's declaration could ask the compiler for those methods instead.
	Extends, Derivable bool
	// HandlesError is true for a branch that is taken only after an error.
	HandlesError bool
	Effect       Effect

	// Site is where a mark goes. A statement without one runs whenever its parent does, unless it is unmarkable.
	Site       *Site
	Unmarkable bool

	// Condition can be negated. Value is what a statement returns or assigns, or a declaration's initial value.
	Condition, Value Span
	// Body is the inside of a function.
	Body Span
	// ValueType is the declared type of value, or of a function's result.
	ValueType Span
	// Node is for a finder that has a syntax tree of its own.
	Node any
	// Skippable statements can be left out without a compiler refusing the file.
	Skippable bool

	// The rest is derived once the finder is done.
	tokens []int
	// Key is the text of the unit's own tokens. A finder may start it with other text that matters.
	Key   string
	depth int
	// position is the index among the parent's children.
	position int
	// definition is the nearest function or container, which may be the unit itself.
	definition *Unit
	// qualified is a definition's name after those of the definitions around it.
	qualified string
	// onlyFails is true for a branch that only reports or passes on an error, and exempt for what it holds.
	onlyFails, exempt bool

	// partner is the same unit in the other version, perhaps edited.
	partner *Unit
	changed bool
	// holdsChange is true for a definition in which something was added, edited or deleted.
	holdsChange bool
}

// Add makes a child that starts at a token. The caller sets its end.
func (u *Unit) Add(r role, from int) *Unit {
	child := &Unit{Span: Span{from, from}, Role: r, Parent: u, Function: u.Function}
	child.TestCode = u.TestCode
	child.Unmarkable = u.Unmarkable
	if u.Role == RoleFunction || u.Role == RoleClosure {
		child.Function = u
	}
	u.Children = append(u.Children, child)
	return child
}

// AddSpan makes a child whose end is known.
func (u *Unit) AddSpan(r role, s Span) *Unit {
	child := u.Add(r, s.From)
	child.To = s.To
	return child
}

// AddClause makes a later part of a compound statement.
func (u *Unit) AddClause(r role, from int) *Unit {
	child := u.Add(r, from)
	child.Clause = true
	return child
}

// IsDefinition reports whether the unit is a function or a container.
func (u *Unit) IsDefinition() bool {
	return u.Role == RoleFunction || u.Role == RoleContainer
}

// runs reports whether the unit is a statement of any kind.
func (u *Unit) runs() bool {
	return u.Role == RoleStatement || u.Role == RoleIf || u.Role == RoleLoop
}

// block returns the children that make up the unit's own body.
func (u *Unit) block() []*Unit {
	var block []*Unit
	for _, child := range u.Children {
		if !child.Clause && child.Role != RoleClosure {
			block = append(block, child)
		}
	}
	return block
}

// lastClause returns the else of an if statement, or nil.
func (u *Unit) lastClause() *Unit {
	if n := len(u.Children); n > 0 && u.Children[n-1].Clause {
		return u.Children[n-1]
	}
	return nil
}

// sibling returns the unit at a distance from this one among its parent's children, or nil.
func (u *Unit) sibling(distance int) *Unit {
	at := u.position + distance
	if u.Parent == nil || at < 0 || at >= len(u.Parent.Children) {
		return nil
	}
	return u.Parent.Children[at]
}
