package codec

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/codec/internal/picture"
)

// imageStage is a compressor whose library first decodes to an image of its own, some times the size of the samples.
func imageStage(decode func(dst, src []byte) (int, error), times int64) *byteStage {
	// Noise grows in JPEG, and any image may carry a colour profile.
	stage := expanding(decode, 4, 1<<20)
	stage.memory = func(decoded int64, _ int) int64 { return times * decoded }
	return stage
}

// newPNG allows for grey with alpha, which is held in four channels, and twice if it is interlaced.
func newPNG() *byteStage { return imageStage(picture.PNG, 4) }

func newJPEG(config jsondoc.Object, in input) (*byteStage, error) {
	if in.element.Size != 1 {
		return nil, fmt.Errorf("only JPEG of 8 bits is supported, and the elements are of type %s", in.element)
	}
	s := settings{Object: config}
	if s.Value("lossless") == true {
		s.reject("lossless", "false, since lossless JPEG is not supported")
	}
	decoder := picture.JPEG{
		Tables:       s.base64("tables"),
		Header:       s.base64("header"),
		Stored:       s.colourSpace("colorspace_jpeg"),
		Wanted:       s.colourSpace("colorspace_data"),
		RepeatChroma: s.Value("fancyupsampling") == false,
	}
	// A progressive image is held as coefficients of four bytes too.
	return imageStage(decoder.Decode, 6), s.err
}

func (s *settings) base64(key string) []byte {
	text, isText := s.Value(key).(string)
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || !isText && s.Value(key) != nil {
		s.reject(key, "base64")
	}
	return data
}

// colourSpace reads one of libjpeg's colour spaces, by its number or by a name that imagecodecs has for it.
func (s *settings) colourSpace(key string) picture.ColourSpace {
	name, isName := s.Value(key).(string)
	if !isName {
		return picture.ColourSpace(s.integer(key, 0, 0, int64(picture.YCCK)))
	}
	if slices.Contains([]string{"GRAY", "MINISBLACK", "MINISWHITE"}, strings.ToUpper(name)) {
		return picture.Grey
	}
	number := slices.IndexFunc(picture.ColourSpaceNames, func(known string) bool { return strings.EqualFold(known, name) })
	if number < 0 {
		s.reject(key, fmt.Sprintf("one of %q", picture.ColourSpaceNames))
	}
	return picture.ColourSpace(max(0, number))
}
