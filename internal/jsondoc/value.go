// Package jsondoc reads and writes JSON as Zarr writers really produce it: with a byte-order mark, with bare NaN and
// Infinity, and with integers that need all 64 bits. Members keep their order and numbers keep their digits.
//
// A value is nil, a bool, a string, a Number, a []any or an Object.
package jsondoc

import (
	"fmt"
	"iter"
	"slices"
)

// Member is one name and value of an Object. In an object from Scanner.Shallow, Value may not be parsed yet.
// This package's functions take it as it is, but a type switch must get it from Get, Value or All.
type Member struct {
	Name  string
	Value any
}

// Object is a JSON object whose members keep their order. Names are unique.
type Object []Member

// Get returns a member's value, and whether there is such a member.
func (o Object) Get(name string) (any, bool) {
	for _, member := range o {
		if member.Name == name {
			return parsed(member.Value), true
		}
	}
	return nil, false
}

// All gives the names and values in order.
func (o Object) All() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for _, member := range o {
			if !yield(member.Name, parsed(member.Value)) {
				return
			}
		}
	}
}

// Value returns a member's value, or nil.
func (o Object) Value(name string) any {
	value, _ := o.Get(name)
	return value
}

// Text returns a member that is a string, or "".
func (o Object) Text(name string) string {
	text, _ := o.Value(name).(string)
	return text
}

// Object returns a member that is an object, or nil.
func (o Object) Object(name string) Object {
	object, _ := o.Value(name).(Object)
	return object
}

// List returns a member that is a list, or nil.
func (o Object) List(name string) []any {
	list, _ := o.Value(name).([]any)
	return list
}

// With returns a copy in which a member is replaced, or added at the end.
func (o Object) With(name string, v any) Object {
	result := append(make(Object, 0, len(o)+1), o...)
	for i := range result {
		if result[i].Name == name {
			result[i].Value = v
			return result
		}
	}
	return append(result, Member{name, v})
}

// Without returns a copy that lacks the named members.
func (o Object) Without(names ...string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(m Member) bool { return slices.Contains(names, m.Name) })
}

// Items returns the items of a list. Any other value but nil counts as a list of one, because R and MATLAB
// write such lists without their brackets.
func Items(v any) []any {
	switch v := parsed(v).(type) {
	case nil:
		return nil
	case []any:
		return v
	default:
		return []any{v}
	}
}

// Blank knows the spellings of "nothing": R writes it as {}, and MATLAB as [].
func Blank(v any) bool {
	object, isObject := v.(Object)
	return isObject && len(object) == 0 || len(Items(v)) == 0
}

// Scalar returns a member that is a single number or string, which R may wrap in a list. It is nil if that is blank.
func (o Object) Scalar(name string) any {
	value := o.Value(name)
	if Blank(value) {
		return nil
	}
	if list, ok := value.([]any); ok && len(list) == 1 && !nested(list[0]) {
		return list[0]
	}
	return value
}

// Equal compares by value: 1 equals 1.0, NaN equals NaN, and the order of members does not matter.
func Equal(a, b any) bool {
	if sameSource(a, b) {
		return true
	}
	a, b = parsed(a), parsed(b)
	switch a := a.(type) {
	case Number:
		b, ok := b.(Number)
		return ok && a.equal(b)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case Object:
		b, ok := b.(Object)
		return ok && len(a) == len(b) && !slices.ContainsFunc(a, func(m Member) bool {
			other, found := b.Get(m.Name)
			return !found || !Equal(m.Value, other)
		})
	}
	return a == b
}

// Extension takes apart a Zarr v3 extension: {"name": ..., "configuration": {...}}, or a bare name.
func Extension(v any) (name string, configuration Object, err error) {
	if name, ok := v.(string); ok && name != "" {
		return name, nil, nil
	}
	object, _ := v.(Object)
	if name = object.Text("name"); name == "" {
		return "", nil, fmt.Errorf("%s is neither a name nor an object with a name", Brief(v))
	}
	given := object.Value("configuration")
	configuration, ok := given.(Object)
	if !ok && len(Items(given)) > 0 {
		return "", nil, fmt.Errorf("the configuration of %q is %s, not an object", name, Brief(given))
	}
	return name, configuration, nil
}

// NewExtension is the inverse of Extension. Without members, it leaves the configuration out.
func NewExtension(name string, configuration ...Member) Object {
	if len(configuration) == 0 {
		return Object{{"name", name}}
	}
	return Object{{"name", name}, {"configuration", Object(configuration)}}
}
