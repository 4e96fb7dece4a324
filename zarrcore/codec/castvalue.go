package codec

import (
	"fmt"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/numeric"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

func newCastValue(config jsondoc.Object, in input) (*arrayStage, error) {
	stored, err := dtype.ParseV3(config.Value("data_type"))
	if err != nil {
		return nil, fmt.Errorf("data_type: %w", err)
	}
	decode, err := newValueCast(config, "decode", in.element, stored)
	if err != nil {
		return nil, err
	}
	encode, err := newValueCast(config, "encode", stored, in.element)
	if err != nil {
		return nil, err
	}
	encodeFill := func(fill []byte) []byte { return convertItem(encode, stored, fill) }
	return &arrayStage{encoded: stored, rank: in.rank, convert: decode, encodeFill: encodeFill}, nil
}

// newValueCast makes the conversion for one direction of the scalar map.
func newValueCast(config jsondoc.Object, direction string, to, from dtype.Type) (numeric.Conversion, error) {
	s := settings{Object: config}
	rules := numeric.Rules{
		Round: numeric.Rounding(s.choice("rounding", numeric.Roundings...)),
	}
	if s.Value("out_of_range") != nil {
		rules.Clamp = s.choice("out_of_range", "clamp", "wrap") == "clamp"
		rules.Wrap = !rules.Clamp
	}
	for _, entry := range config.Object("scalar_map").List(direction) {
		pair, ok := entry.([]any)
		if !ok || len(pair) != 2 {
			return nil, fmt.Errorf("scalar_map: %s is not a pair", jsondoc.Marshal(entry))
		}
		key, err := from.ParseFill(pair[0])
		if err != nil {
			return nil, fmt.Errorf("scalar_map: %w", err)
		}
		value, err := to.ParseFill(pair[1])
		if err != nil {
			return nil, fmt.Errorf("scalar_map: %w", err)
		}
		rules.Map = append(rules.Map, numeric.Pair{From: key, To: value})
	}
	if s.err != nil {
		return nil, s.err
	}
	return numeric.CastValues(to, from, rules)
}
