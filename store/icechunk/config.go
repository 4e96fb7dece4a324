package icechunk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/zarrfs/zarrfs/store/icechunk/internal/flat"
)

// Container is what a repository says of the place where some of its virtual chunks are. It is the
// word of the repository's author, and not of the user.
type Container struct {
	// Name is for URLs of the form vcc://NAME/PATH. It may be empty.
	Name string
	// Prefix ends in a slash.
	Prefix string
	// Kind is s3, s3_compatible, tigris, gcs, azure, http or local_file_system.
	Kind                      string
	Endpoint, Region, Account string
}

// config is the part of a repository's configuration that a reader needs.
type config struct {
	containers []Container // the longest prefix first
	// err says why the configuration cannot be read. Only virtual chunks depend on it.
	err error
}

// newContainer takes the options by a function, since each format stores them in its own way.
func newContainer(name, prefix, kind string, option func(name string) string) Container {
	return Container{
		Name: name, Prefix: strings.TrimSuffix(prefix, "/") + "/", Kind: kind, Region: option("region"), Account: option("account"),
		Endpoint: cmp.Or(option("endpoint_url"), option("endpoint"), option("azure_storage_endpoint"), option("base_url"), option("google_base_url")),
	}
}

func newConfig(containers []Container, err error) *config {
	if err != nil {
		return &config{err: fmt.Errorf("the Icechunk repository's configuration: %w", err)}
	}
	// Old writers listed containers such as "gcs", which Icechunk itself now ignores.
	containers = slices.DeleteFunc(containers, func(c Container) bool { return !strings.Contains(c.Prefix, "://") })
	slices.SortFunc(containers, func(a, b Container) int {
		return cmp.Or(cmp.Compare(len(b.Prefix), len(a.Prefix)), strings.Compare(a.Name, b.Name))
	})
	return &config{containers: containers}
}

// parseYAMLConfig reads the config.yaml of format 1, where the kind of a store is a YAML tag.
func parseYAMLConfig(data []byte) *config {
	var document struct {
		Containers map[string]struct {
			Name   string
			Prefix string `yaml:"url_prefix"`
			Store  yaml.Node
		} `yaml:"virtual_chunk_containers"`
	}
	err := yaml.Unmarshal(data, &document)
	var containers []Container
	for _, c := range document.Containers {
		containers = append(containers, newContainer(c.Name, c.Prefix, strings.TrimPrefix(c.Store.Tag, "!"), func(name string) string {
			for pair := range slices.Chunk(c.Store.Content, 2) {
				if value := pair[len(pair)-1]; pair[0].Value == name && value.ShortTag() != "!!null" {
					return value.Value
				}
			}
			return ""
		}))
	}
	return newConfig(containers, err)
}

// parseFlexConfig reads the configuration of format 2, where a store is a map from its kind to its options.
func parseFlexConfig(data []byte) *config {
	// Members may share their bytes, so a limit on the input does not limit what is made of it.
	unspent := 4 * maxSettingBytes
	text := func(f flat.Flex) string {
		const leastBytes = 16
		if unspent -= leastBytes + len(f.Text()); unspent < 0 {
			flat.Fail("it lists more than it has room for")
		}
		return string(f.Text())
	}
	var containers []Container
	err := catch(func() {
		listed := flat.FlexRoot(data).Get("virtual_chunk_containers")
		for i := range listed.Len() {
			_, c := listed.Member(i)
			kind, options := c.Get("store"), flat.Flex{}
			if kind.Len() > 0 {
				kind, options = kind.Member(0)
			}
			option := func(name string) string { return text(options.Get(name)) }
			containers = append(containers, newContainer(text(c.Get("name")), text(c.Get("url_prefix")), text(kind), option))
		}
	})
	return newConfig(containers, err)
}

// expand turns vcc://NAME/PATH into the URL that it stands for, and leaves any other as it is.
func (c *config) expand(url string) (string, error) {
	rest, relative := strings.CutPrefix(url, "vcc://")
	if !relative {
		return url, nil
	}
	name, path, _ := strings.Cut(rest, "/")
	for _, container := range c.containers {
		if container.Name == name && name != "" {
			return container.Prefix + path, nil
		}
	}
	return "", cmp.Or(c.err, fmt.Errorf("the Icechunk repository's configuration has no virtual chunk container named %q", name))
}

// containerOf returns the container with the longest prefix of a URL. There may be none, since a
// writer can use containers without saving them.
func (c *config) containerOf(url string) Container {
	for _, container := range c.containers {
		if strings.HasPrefix(url, container.Prefix) {
			return container
		}
	}
	return Container{}
}
