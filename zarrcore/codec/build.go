package codec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

// input is the array that a codec is given to encode.
type input struct {
	element dtype.Type
	fill    []byte // nil if an earlier codec cannot encode it
	rank    int
	depth   int // how many codecs enclose this one
}

// builder adds codecs to a chain, in encoding order.
type builder struct {
	*Chain
	next input
}

func newBuilder(in input) *builder {
	return &builder{&Chain{element: in.element, rank: in.rank}, in}
}

// NewV3 makes the chain for a v3 codec list. The fill value is one little-endian item, or the content of a
// variable-length one.
func NewV3(codecs []any, t dtype.Type, fill []byte, rank int) (*Chain, error) {
	in := input{element: t.WithEndian(false), fill: append([]byte{}, fill...), rank: rank}
	if !t.Variable() && len(fill) != t.Size {
		in.fill = nil
	}
	return newChain(codecs, in)
}

func newChain(codecs []any, in input) (*Chain, error) {
	b := newBuilder(in)
	for _, entry := range codecs {
		name, config, err := jsondoc.Extension(entry)
		if err != nil {
			return nil, fmt.Errorf("codecs: %w", err)
		}
		b.names = append(b.names, name)
		if err := b.addV3(name, config); err != nil {
			return nil, fmt.Errorf("codec %q: %w", name, err)
		}
	}
	// Drafts of v3 left out the bytes codec.
	if err := b.needSerializer(); err != nil {
		return nil, err
	}
	b.settleSharding(in.fill)
	return b.Chain, nil
}

func (b *builder) addV3(name string, config jsondoc.Object) error {
	id := canonicalName(name)
	if newStage := byteCodec(id); newStage != nil {
		if err := b.needSerializer(); err != nil {
			return err
		}
		return b.addBytes(name, newStage, config)
	}
	newStage, newSerializer := arrayCodec(id), serializerCodec(id)
	_, afterPlanes := b.serializer.(floatPlanes)
	switch {
	case id == "bytes" && afterPlanes && len(b.bytes) == 0:
		// virtual-tiff lists it after the floating-point predictor, whose planes are the same in either byte order.
		return nil
	case newStage == nil && newSerializer == nil:
		return refusal(id)
	case b.serializer != nil:
		return errors.New("it encodes arrays, but follows a codec that makes bytes")
	case newStage != nil:
		return b.addArray(name, newStage, config)
	case id == chunkyCodec && b.next.rank > 1:
		b.arrays = append(b.arrays, transposition(reversed(b.next.rank), b.next.element))
	}
	var err error
	b.serializer, err = newSerializer(config, b.next)
	if s, ok := b.serializer.(*shards); ok && err == nil {
		b.names[len(b.names)-1] += s.innerNames()
	}
	return err
}

func (b *builder) needSerializer() (err error) {
	if b.serializer == nil {
		b.serializer, err = newElements(b.next.element)
	}
	return err
}

func (b *builder) addArray(name string, newStage arrayMaker, config jsondoc.Object) error {
	stage, err := newStage(config, b.next)
	if err != nil || stage == nil {
		return err
	}
	stage.name = name
	b.arrays = append(b.arrays, *stage)
	b.next.element, b.next.rank = stage.encoded, stage.rank
	if stage.encodeFill != nil && b.next.fill != nil {
		b.next.fill = stage.encodeFill(b.next.fill)
	}
	return nil
}

func (b *builder) addBytes(name string, newStage byteMaker, config jsondoc.Object) error {
	stage, err := newStage(config, b.next)
	if err != nil || stage == nil {
		return err
	}
	stage.name = name
	b.bytes = append(b.bytes, stage)
	return nil
}

// NewV2 makes the chain for a v2 array, whose type is given in its stored byte order.
func NewV2(filters []any, compressor any, order string, stored dtype.Type, rank int) (*Chain, error) {
	b := newBuilder(input{element: stored.WithEndian(false), rank: rank})
	b.next.element = stored
	codecs := slices.DeleteFunc(append(slices.Clone(filters), compressor), func(entry any) bool { return entry == nil })
	for _, entry := range codecs {
		config, _ := entry.(jsondoc.Object)
		name := config.Text("id")
		if name == "" {
			return nil, fmt.Errorf(`the codec %s has no "id"`, jsondoc.Marshal(entry))
		}
		b.names = append(b.names, name)
		if err := b.addV2(name, config); err != nil {
			return nil, fmt.Errorf("codec %q: %w", name, err)
		}
	}
	if err := b.needSerializer(); err != nil {
		return nil, err
	}
	if order = cmp.Or(order, "C"); order != "C" && order != "F" {
		return nil, fmt.Errorf(`the order is %q, but must be "C" or "F"`, order)
	}
	// JSON nests its items by logical axis, whatever the order.
	if _, nested := b.serializer.(jsonStrings); order == "F" && rank > 1 && !nested {
		b.arrays = []arrayStage{transposition(reversed(rank), b.element)}
	}
	return b.Chain, nil
}

func (b *builder) addV2(name string, config jsondoc.Object) (err error) {
	id := canonicalName("numcodecs." + name)
	if newSerializer := objectCodec(id); newSerializer != nil {
		if b.serializer != nil {
			return errors.New("it encodes objects, so it must be the first filter")
		}
		b.serializer, err = newSerializer(config, b.next)
		return err
	}
	newStage := byteCodec(id)
	switch id {
	case "numcodecs.packbits":
		newStage = unconfigured(newPackedBoolsBytes())
	case "imagecodecs_delta", "imagecodecs_floatpred":
		newStage = predictorOnBytes(id == "imagecodecs_floatpred")
	}
	if newFilter := filterCodec(id); newFilter != nil {
		newStage = b.filterOnBytes(newFilter)
	}
	if newStage == nil {
		return refusal(id)
	}
	if err := b.needSerializer(); err != nil {
		return err
	}
	return b.addBytes(name, newStage, config)
}
