package conventions

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/zarrfs/zarrfs/internal/jsondoc"
	"github.com/zarrfs/zarrfs/zarrcore/tree"
)

// addChannels completes the channels with what a convention says, provided that it describes each of them.
func (s *subject) addChannels(convention string, channels []Channel) {
	count := int64(1)
	if axis, ok := s.Find(RoleChannel); ok {
		count = axis.Length
	}
	switch {
	case len(channels) == 0:
	case int64(len(channels)) != count:
		s.unusable(convention, "the number of channels is given as %d, but is %d", len(channels), count)
	case s.Channels == nil:
		s.Channels = slices.Clone(channels)
	default:
		for i, more := range channels {
			c := &s.Channels[i]
			if c.Name = cmp.Or(c.Name, more.Name); !c.HasColour {
				c.Colour, c.HasColour = more.Colour, more.HasColour
			}
		}
	}
}

func (s *subject) readOmero(omero jsondoc.Object) {
	var channels []Channel
	for _, given := range objectsOf(omero.List("channels")) {
		c := Channel{Name: given.Text("label")}
		if number, ok := given.Value("label").(jsondoc.Number); ok { // such as a wavelength
			c.Name = string(number)
		}
		digits := strings.TrimPrefix(given.Text("color"), "#")
		if colour, err := strconv.ParseUint(digits, 16, 24); err == nil && len(digits) == 6 {
			c.Colour, c.HasColour = uint32(colour), true
		} else if given.Value("color") != nil {
			s.unusable(conventionOME, "the colour %s is not six hexadecimal digits", jsondoc.Brief(given.Value("color")))
		}
		window := given.Object("window")
		if ends, ok := floats([]any{window.Value("start"), window.Value("end")}); ok && finite(ends...) {
			c.Min, c.Max, c.HasRange = ends[0], ends[1], true
		}
		channels = append(channels, c)
	}
	s.addChannels(conventionOME, channels)
}

// readOMEXML takes channels from the XML of the collection that an image is part of. groups are the image's group and
// those above it.
func (r *Reader) readOMEXML(ctx context.Context, s *subject, groups []Member) error {
	i := slices.IndexFunc(groups, func(g Member) bool { return isOMECollection(omeAttributes(g.Attributes)) })
	complete := s.Channels != nil && !slices.ContainsFunc(s.Channels, func(c Channel) bool { return c.Name == "" || !c.HasColour })
	if i < 0 || complete {
		return nil
	}
	collection := groups[i]
	series, err := r.seriesNumber(ctx, collection, groups[0].Path)
	if err != nil || series < 0 {
		return err
	}
	key := path.Join(collection.Path, omeXMLFile)
	file, err := tree.FindFile(ctx, r.tree, key)
	if absent, ok := errors.AsType[*tree.AbsentError](err); ok {
		r.record(Input{Path: key, Absent: true, Expires: absent.Expires})
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	images, invalid, err := tree.ParseFile(ctx, r.tree, file, parseOMEXML)
	switch {
	case err != nil:
		return fmt.Errorf("reading %s: %w", key, err)
	case invalid != nil:
		s.unusable(conventionOMEXML, "%s: %v", key, invalid)
	case series >= len(images):
		s.unusable(conventionOMEXML, "%s describes %d images, but this is image %d", key, len(images), series+1)
	default:
		s.addChannels(conventionOMEXML, images[series])
	}
	// On a server without validators the file counts as changed at every look, although what it says has not.
	r.record(Input{Path: key, Fingerprint: maphash.String(contentSeed, fmt.Sprint(s.Channels, s.Problems)), Expires: file.Expires})
	return nil
}

// seriesNumber is the place of an image in its collection's XML. It is negative for another group, such as a label image.
func (r *Reader) seriesNumber(ctx context.Context, collection Member, image string) (int, error) {
	nodes, err := r.Nodes(ctx, path.Join(collection.Path, omeGroup))
	if err != nil {
		return 0, err
	}
	if nodes[0] != nil {
		if series := omeSeries(nodes[0].Attributes); len(series) > 0 {
			return slices.IndexFunc(series, func(member string) bool { return path.Join(collection.Path, member) == image }), nil
		}
	}
	if number, err := strconv.Atoi(path.Base(image)); err == nil && tree.Parent(image) == collection.Path {
		return number, nil
	}
	return -1, nil
}

// xmlChannel is the part of a Channel element that the model takes.
type xmlChannel struct {
	Name            string `xml:",attr"`
	Fluor           string `xml:",attr"`
	Color           *int64 `xml:",attr"` // RGBA, as a signed number
	SamplesPerPixel int    `xml:",attr"`
}

// channels gives several for an element that stands for all the samples of a colour image.
func (given xmlChannel) channels() (channels []Channel) {
	c := Channel{Name: cmp.Or(given.Name, given.Fluor)}
	if !colourLength(int64(given.SamplesPerPixel)) {
		if given.Color != nil {
			c.Colour, c.HasColour = uint32(*given.Color)>>8, true
		}
		return []Channel{c}
	}
	for _, colour := range Primaries {
		channels = append(channels, Channel{Name: c.Name, Colour: colour, HasColour: true})
	}
	return append(channels, c)[:given.SamplesPerPixel]
}

// parseOMEXML gives the channels of each image, and their size in bytes. It stops at the annotations, which follow the
// images and may be far larger.
func parseOMEXML(content io.Reader) (images [][]Channel, size int64, err error) {
	const largestPart, bytesPerChannel = 8 << 20, 64
	limited := &io.LimitedReader{R: content}
	decoder := xml.NewDecoder(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") { // its byte-order mark has seen to that
			return input, nil
		}
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(input), nil
	}
	for {
		limited.N = largestPart
		token, err := decoder.Token()
		switch element, _ := token.(xml.StartElement); {
		case element.Name.Local == "StructuredAnnotations", errors.Is(err, io.EOF) && limited.N > 0:
			return images, size, nil
		case element.Name.Local == "Image":
			images, size = append(images, nil), size+bytesPerChannel
		case element.Name.Local == "Channel" && len(images) > 0:
			var given xmlChannel
			err = decoder.DecodeElement(&given, &element)
			for _, c := range given.channels() {
				images[len(images)-1], size = append(images[len(images)-1], c), size+bytesPerChannel+int64(len(c.Name))
			}
		}
		if limited.N == 0 || size > largestPart {
			err = errors.New("one of its parts, or its list of channels, passes the limit of 8 MiB")
		}
		if err != nil {
			return nil, 0, err
		}
	}
}
