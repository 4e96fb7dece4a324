package jsondoc

import (
	"fmt"
)

// Parse reads one JSON document. Of members with the same name the last counts, as in Python.
func Parse(data []byte) (any, error) {
	s := Scan(data)
	value := s.Value()
	if err := s.End(); err != nil {
		return nil, err
	}
	return value, nil
}

// ParseObject reads a document that must be an object.
func ParseObject(data []byte) (Object, error) {
	value, err := Parse(data)
	if err != nil {
		return nil, err
	}
	object, ok := value.(Object)
	if !ok {
		return nil, fmt.Errorf("expected a JSON object, found %s", Brief(value))
	}
	return object, nil
}

// Value consumes any value, and builds it.
func (s *Scanner) Value() any {
	switch s.Peek() {
	case '{':
		return s.Members(func(string) any { return s.Value() })
	case '[':
		list := []any{}
		s.List(func() { list = append(list, s.Value()) })
		return list
	case '"':
		return string(s.Text())
	}
	word := string(s.word())
	switch word {
	case "", "null":
		return nil
	case "true", "false":
		return word == "true"
	}
	if last := word[len(word)-1]; last > '9' {
		number, _ := nonFinite(word)
		return number
	}
	return Number(word)
}

// Members consumes an object, and builds it from what value makes of each member.
func (s *Scanner) Members(value func(name string) any) Object {
	object := Object{}
	s.Object(func(text []byte) {
		name := string(text)
		object = append(object, Member{name, value(name)})
	})
	return withoutRepeats(object)
}

func withoutRepeats(members Object) Object {
	places := map[string]int{}
	unique := members[:0]
	for _, member := range members {
		if place, repeated := places[member.Name]; repeated {
			unique[place] = member
			continue
		}
		places[member.Name] = len(unique)
		unique = append(unique, member)
	}
	return unique
}
