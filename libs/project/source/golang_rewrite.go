package source

import (
	"fmt"
	"strconv"
)

// goMarkHelper takes the first number, the count of marks and the directory. The first function is small enough to
// be inlined.
const goMarkHelper = `var r1Seen%[1]d [%[2]d]uint32

func r1Mark%[1]d(i int, name string) {
	if r1atomic%[1]d.LoadUint32(&r1Seen%[1]d[i]) == 0 {
		r1Record%[1]d(i, name)
	}
}

func r1Record%[1]d(i int, name string) {
	_ = r1os%[1]d.Mkdir(%[3]q+name, 0777)
	r1atomic%[1]d.StoreUint32(&r1Seen%[1]d[i], 1)
}`

func goMarks(o *outline, m marking) (calls []string, helpers []edit) {
	for i := range m.units {
		calls = append(calls, fmt.Sprintf(`r1Mark%d(%d, "%d")`, m.first, i, m.first+i))
	}
	imports := fmt.Sprintf(`; import r1os%[1]d "os"; import r1atomic%[1]d "sync/atomic"`, m.first)
	return calls, []edit{goImports(o, imports), o.appended(fmt.Sprintf(goMarkHelper, m.first, len(m.units), m.dir))}
}

// goImports adds imports to the line of the package clause.
func goImports(o *outline, imports string) edit {
	return insert(o.tokens[1].end, imports)
}

// goNudgeHelper changes the value behind a pointer. It copies what may be shared, and leaves alone the private
// fields of other packages. With a depth of 0 it changes nothing.
const goNudgeHelper = `
type r1NudgeHere struct{}

func r1Nudge(pointer interface{}) {
	r1NudgeValue(r1reflect.ValueOf(pointer).Elem(), r1NudgeDepth)
}

func r1NudgeValue(v r1reflect.Value, depth int) {
	if depth == 0 {
		return
	}
	nudged := func(old r1reflect.Value) r1reflect.Value {
		fresh := r1reflect.New(old.Type()).Elem()
		fresh.Set(old)
		r1NudgeValue(fresh, depth-1)
		return fresh
	}
	isOurs := func(t r1reflect.Type) bool { return t.PkgPath() == r1reflect.TypeOf(r1NudgeHere{}).PkgPath() }
	switch kind := v.Kind(); {
	case v.Type().String() == "error":
		v.Set(r1reflect.Zero(v.Type()))
	case v.Type().String() == "time.Time":
		v.Set(v.MethodByName("AddDate").Call([]r1reflect.Value{
			r1reflect.ValueOf(0), r1reflect.ValueOf(0), r1reflect.ValueOf(1)})[0])
	case kind == r1reflect.Bool:
		v.SetBool(!v.Bool())
	case kind >= r1reflect.Int && kind <= r1reflect.Int64:
		v.SetInt(v.Int() + 1)
	case kind >= r1reflect.Uint && kind <= r1reflect.Uint64:
		v.SetUint(v.Uint() + 1)
	case kind == r1reflect.Float32 || kind == r1reflect.Float64:
		v.SetFloat(v.Float() + 1)
	case kind == r1reflect.String:
		v.SetString(v.String() + "X")
	case kind == r1reflect.Array && v.Len() > 0:
		r1NudgeValue(v.Index(0), depth-1)
	case kind == r1reflect.Slice && v.Len() > 0:
		longer := r1reflect.Append(v.Slice3(0, v.Len(), v.Len()), v.Index(v.Len()-1))
		r1NudgeValue(longer.Index(0), depth-1)
		v.Set(longer)
	case kind == r1reflect.Slice && v.Type().Elem().Kind() != r1reflect.Ptr:
		v.Set(r1reflect.MakeSlice(v.Type(), 1, 1))
	case kind == r1reflect.Map && v.Len() > 0:
		fresh := r1reflect.MakeMap(v.Type())
		for entries := v.MapRange(); entries.Next(); {
			fresh.SetMapIndex(entries.Key(), nudged(entries.Value()))
		}
		v.Set(fresh)
	case kind == r1reflect.Interface && !v.IsNil():
		v.Set(nudged(v.Elem()))
	case kind == r1reflect.Ptr && !v.IsNil() && isOurs(v.Type().Elem()):
		v.Set(nudged(v.Elem()).Addr())
	case kind == r1reflect.Struct:
		for i := 0; i < v.NumField(); i++ {
			if field := v.Field(i); field.CanSet() || isOurs(v.Type()) {
				r1NudgeValue(r1reflect.NewAt(field.Type(), r1unsafe.Pointer(field.UnsafeAddr())).Elem(), depth-1)
			}
		}
	}
}`

// goNudge changes a variable after it is assigned, or a result as it is returned. Neither way names a type, so both
// compile whatever the type is.
func goNudge(o *outline, u *unit) twins {
	var edits []edit
	switch {
	case o.is(u.from, "return"):
		edits = goNudgeResults(o, u)
	case !u.value.empty() && !goErrorValue.MatchString(o.opening(u.value)):
		edits = []edit{insert(o.end(u.span), "; r1Nudge(&"+o.joined(u.value)+")")}
	}
	if len(edits) == 0 {
		return twins{}
	}
	edits = append(edits, goImports(o, `; import r1reflect "reflect"; import r1unsafe "unsafe"`))
	// The return statement itself is not edited, so both twins disturb it in the same way.
	edits = append(edits, o.respaced(span{u.from, min(u.from+2, u.to)})...)
	return o.withNudgeHelper(twins{edits, edits}, goNudgeHelper, "const r1NudgeDepth = %d")
}

// goNudgeResults names the results of the function, and defers a nudge of them. An error is left alone unless the
// statement is there to return it, and is then dropped.
func goNudgeResults(o *outline, u *unit) []edit {
	results := u.function.signature.Results
	if results.NumFields() == 0 {
		return nil
	}
	g := goFinder{outline: o}
	var edits []edit
	var deferred string
	count := 0
	nudge := func(name string, typ span) {
		count++
		isError := o.opening(typ) == "error"
		isOnlyFlag := o.opening(typ) == "bool" && count > 1
		if isError == (u.effect == effectFail) && !isOnlyFlag {
			deferred += "defer r1Nudge(&" + name + "); "
		}
	}
	for _, field := range results.List {
		typ := g.span(field.Type)
		if len(field.Names) == 0 {
			name := "r1Result" + strconv.Itoa(count)
			naming := wrap{name + " ", ""}
			if !results.Opening.IsValid() {
				naming = wrap{"(" + name + " ", ")"}
			}
			edits = append(edits, o.wrapped(typ, naming)...)
			nudge(name, typ)
		}
		for _, name := range field.Names {
			if name.Name != "_" {
				nudge(name.Name, typ)
			}
		}
	}
	if deferred == "" {
		return nil
	}
	return append(edits, insert(o.start(u.span), deferred))
}

// goKeepUsed appends the new version of a function under the blank name.
func goKeepUsed(o *outline, function *unit) []edit {
	name := function.from + 1
	if o.is(name, "(") {
		name = o.after(name)
	}
	return []edit{o.appended(o.source(span{function.from, name}) + " _" + o.source(span{name + 1, function.to}))}
}
