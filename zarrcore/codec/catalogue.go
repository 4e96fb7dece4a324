package codec

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/decompress"
)

// A maker builds a codec from its configuration, whose keys are ignored unless decoding needs them.
// The makers of stages return nil for a codec that leaves nothing to undo.
type (
	arrayMaker      func(config jsondoc.Object, in input) (*arrayStage, error)
	serializerMaker func(config jsondoc.Object, in input) (serializer, error)
	byteMaker       func(config jsondoc.Object, in input) (*byteStage, error)
	filterMaker     func(config jsondoc.Object, in input) (filter, error)
)

// chunkyCodec is virtual-tiff's name for `bytes` in column-major order, by which it interleaves a pixel's samples.
const chunkyCodec = "ChunkyCodec"

// canonicalName drops the prefixes and URLs under which drafts and libraries name a codec.
func canonicalName(name string) string {
	switch {
	case name == "numcodecs.packbits": // not the v3 codec of that name
		return name
	case strings.HasPrefix(name, "https://purl.org/zarr/spec/codec"):
		return path.Base(strings.TrimSuffix(name, "/1.0"))
	case strings.HasPrefix(name, "https://codec.zarrs.dev/"):
		return path.Base(name)
	}
	return strings.TrimPrefix(strings.TrimPrefix(name, "numcodecs."), "zarrs.")
}

func arrayCodec(name string) arrayMaker {
	switch name {
	case "transpose":
		return newTranspose
	case "reshape":
		return newReshape
	case "scale_offset":
		return newScaleOffset
	case "cast_value":
		return newCastValue
	case "numcodecs.packbits":
		return newPackedBoolsArray
	case "imagecodecs_delta", "HorizontalDeltaCodec":
		return newHorizontalPredictor
	}
	if newFilter := filterCodec(name); newFilter != nil {
		return filterOnArray(newFilter)
	}
	return nil
}

// filterCodec finds the filters of numcodecs, which work on arrays in v3 and on bytes in v2.
func filterCodec(name string) filterMaker {
	switch name {
	case "astype":
		return newAsType
	case "quantize":
		return newQuantize
	case "bitround":
		return newBitRound
	case "delta":
		return newDelta
	case "fixedscaleoffset":
		return newFixedScaleOffset
	case "categorize":
		return newCategorize
	}
	return nil
}

func serializerCodec(name string) serializerMaker {
	switch name {
	case "bytes", "endian", chunkyCodec:
		return newBytes
	case "sharding_indexed":
		return newShards
	case "packbits":
		return newPackedBits
	case "n5_default":
		return newN5Block
	case "imagecodecs_floatpred":
		return newFloatPlanes
	}
	return objectCodec(name)
}

// objectCodec finds the serializers of variable-length elements.
func objectCodec(name string) serializerMaker {
	switch name {
	case "vlen-utf8", "vlen-bytes", "vlen_v2":
		return newFramedStrings
	case "json2":
		return newJSONStrings
	}
	return nil
}

// byteCodec finds the codecs from bytes to bytes. Pcodec and the images count among them, although they take arrays
// in v3: they decode to little-endian elements, which is what a list of codecs without a serializer means.
func byteCodec(name string) byteMaker {
	switch name {
	case "gzip", "zlib", "imagecodecs_zlib", "imagecodecs_deflate":
		return unconfigured(compressor(decompress.Deflate))
	case "zstd", "imagecodecs_zstd":
		return unconfigured(compressor(decompress.Zstd))
	case "lz4":
		return unconfigured(compressor(decodeLZ4))
	case "imagecodecs_lz4":
		return newImagecodecsLZ4
	case "imagecodecs_lzw":
		return unconfigured(expanding(decompress.LZW, 2, 4096))
	case "imagecodecs_packbits":
		return unconfigured(expanding(decompress.PackBits, 2, 4096))
	case "pcodec", "imagecodecs_pcodec":
		return unconfigured(newPcodec())
	case "imagecodecs_png":
		return unconfigured(newPNG())
	case "imagecodecs_jpeg", "imagecodecs_jpeg8":
		return newJPEG
	case "bz2", "imagecodecs_bz2":
		return unconfigured(newBzip2())
	case "base64":
		return unconfigured(newBase64())
	case "blosc", "imagecodecs_blosc":
		return newBlosc(2 << 20)
	case "blosc2", "imagecodecs_blosc2":
		return newBlosc(4 << 20)
	case "lzma", "imagecodecs_lzma":
		return newLZMA
	case "shuffle":
		return newShuffle
	case "conditional":
		return newConditional
	}
	return checksumCodec(name)
}

func unconfigured(stage *byteStage) byteMaker {
	return func(jsondoc.Object, input) (*byteStage, error) { return stage, nil }
}

// unsupportedFormats names the formats that are known but not read, by a part of their codecs' names.
var unsupportedFormats = []struct{ part, format string }{
	{"jpeg2k", "JPEG 2000"}, {"jpeg2000", "JPEG 2000"}, {"j2k", "JPEG 2000"},
	{"jpegxl", "JPEG XL"}, {"jxl", "JPEG XL"}, {"jpegxr", "JPEG XR"}, {"jpegls", "JPEG-LS"}, {"ljpeg", "lossless JPEG"},
	{"webp", "WebP"}, {"avif", "AVIF"}, {"lerc", "LERC"}, {"zfp", "zfp"}, {"grib", "GRIB"},
	{"imagecodecs", "this codec of imagecodecs"},
}

// refusal says why a codec is not read, and what would help.
func refusal(name string) error {
	const remedy = "rewrite the array with a codec such as zstd or blosc"
	switch name {
	case "pickle":
		return errors.New("it stores Python objects, which are unsafe to load; rewrite the array as strings with vlen-utf8, or as numbers")
	case "msgpack2", "msgpack", "json", "vlen-array", "vlen":
		return errors.New("this encoding of objects is not supported; rewrite the array with vlen-utf8 or vlen-bytes, or as numbers")
	}
	for _, known := range unsupportedFormats {
		if strings.Contains(strings.ToLower(name), known.part) {
			return fmt.Errorf("%s is not supported; %s, using a library that reads it", known.format, remedy)
		}
	}
	return fmt.Errorf("unknown codec; %s, using the program that wrote it", remedy)
}
