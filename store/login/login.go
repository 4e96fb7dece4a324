// Package login finds the credentials for web servers: bearer tokens from the environment or from
// files, and passwords from ~/.netrc. Each is bound to the hosts that it is for.
package login

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Logins are the credentials of one user. They are safe for concurrent use.
type Logins struct {
	tokens []token
	netrc  *file
}

// token is a bearer token for some hosts.
type token struct {
	hosts hostPattern
	// origin names the variable or flag, for messages.
	origin string
	value  string
	file   *file // holds the value, if it is not nil
}

// Find reads the environment. Each of tokenFiles is HOST=FILE.
func Find(tokenFiles []string) (*Logins, error) {
	home, _ := os.UserHomeDir() // Without one, its files are just not found.
	l := &Logins{netrc: newFile(cmp.Or(os.Getenv("NETRC"), filepath.Join("/", home, ".netrc")), true)}
	for _, pair := range tokenFiles {
		hosts, path, err := cutHosts(pair)
		if err != nil {
			return nil, fmt.Errorf("--token-file: %w; write HOST=FILE", err)
		}
		t := token{hosts: hosts, origin: "--token-file", file: newFile(path, false)}
		if value, err := t.read(); err != nil {
			return nil, err
		} else if value == "" {
			return nil, fmt.Errorf("--token-file: %s is empty", path)
		}
		l.tokens = append(l.tokens, t)
	}
	for pair := range strings.FieldsSeq(strings.ReplaceAll(os.Getenv("ZARRFS_TOKENS"), ",", " ")) {
		hosts, value, err := cutHosts(pair)
		if err != nil {
			return nil, fmt.Errorf("ZARRFS_TOKENS: %w; write HOST=TOKEN", err)
		}
		l.tokens = append(l.tokens, token{hosts: hosts, origin: "ZARRFS_TOKENS", value: value})
	}
	l.addServiceTokens(home)
	return l, nil
}

// addServiceTokens takes the tokens that the services' own tools use.
func (l *Logins) addServiceTokens(home string) {
	add := func(t token, hosts ...string) {
		for _, name := range hosts {
			var ok bool
			if t.hosts, ok = parseHosts(name); ok && (t.value != "" || t.file != nil) {
				l.tokens = append(l.tokens, t)
			}
		}
	}
	add(token{origin: "EARTHDATA_TOKEN", value: os.Getenv("EARTHDATA_TOKEN")},
		"*.earthdata.nasa.gov", "*.earthdatacloud.nasa.gov", "*.eosdis.nasa.gov")

	hub := token{origin: "HF_TOKEN", value: os.Getenv("HF_TOKEN")}
	if hub.value == "" {
		cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join("/", home, ".cache"))
		folder := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cache, "huggingface"))
		hub.origin, hub.file = "Hugging Face's token", newFile(cmp.Or(os.Getenv("HF_TOKEN_PATH"), filepath.Join(folder, "token")), true)
	}
	add(hub, "huggingface.co", "hf.co", os.Getenv("HF_ENDPOINT"))
}

// Authorization returns the value of that header for an address, or "" if it is to get none.
func (l *Logins) Authorization(address *url.URL) (string, error) {
	// A bucket refuses a request that is signed twice.
	if signedQuery.MatchString(address.RawQuery) {
		return "", nil
	}
	for _, t := range l.tokens {
		if !t.hosts.match(address) {
			continue
		}
		if value, err := t.read(); err != nil {
			return "", err
		} else if value != "" {
			return "Bearer " + value, nil
		}
	}
	text, err := l.netrc.read()
	if err != nil {
		return "", err
	}
	if entry, found := findMachine(text, address); found {
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(entry.login+":"+entry.password)), nil
	}
	return "", nil
}

// Forget makes the next request read the files again.
func (l *Logins) Forget() {
	l.netrc.forget()
	for _, t := range l.tokens {
		if t.file != nil {
			t.file.forget()
		}
	}
}

var (
	signedQuery = regexp.MustCompile(`(^|&)(X-Amz-Signature|X-Goog-Signature|AWSAccessKeyId)=`)
	// tokenText also takes the whole header, which is how curl's users keep a token.
	tokenText = regexp.MustCompile(`^\s*(?i:authorization:\s*)?(?i:bearer\s+)?([!-~]*)\s*$`)
)

func (t token) read() (string, error) {
	text, origin := t.value, t.origin
	if t.file != nil {
		var err error
		if text, err = t.file.read(); err != nil {
			return "", fmt.Errorf("%s: %w", origin, err)
		}
		origin += ": " + t.file.path
	}
	match := tokenText.FindStringSubmatch(text)
	if match == nil {
		return "", fmt.Errorf("%s must hold one token and nothing else", origin)
	}
	return strings.Trim(match[1], `"'`), nil
}

// hostPattern is a name or *.DOMAIN, with a port or for any.
type hostPattern struct {
	name, port string
	plainHTTP  bool
}

var hostSyntax = regexp.MustCompile(`^(https?://)?((?:\*\.)?[\w.-]+|\[[\da-f:]+\])(?::(\d+))?/?$`)

func parseHosts(text string) (hostPattern, bool) {
	match := hostSyntax.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return hostPattern{}, false
	}
	return hostPattern{name: strings.Trim(match[2], "[]"), port: match[3], plainHTTP: match[1] == "http://"}, true
}

// cutHosts parts HOST=VALUE. Its error quotes nothing, since a mistyped pair may be just the token.
func cutHosts(pair string) (hostPattern, string, error) {
	name, value, _ := strings.Cut(pair, "=")
	hosts, ok := parseHosts(name)
	if !ok || strings.Trim(value, "=") == "" {
		return hostPattern{}, "", errNoHost
	}
	return hosts, value, nil
}

var errNoHost = errors.New("a token needs the host that it is for")

// match keeps a token off the open network, unless the pattern itself begins with http://.
func (p hostPattern) match(address *url.URL) bool {
	name, port := strings.ToLower(address.Hostname()), address.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[address.Scheme]
	}
	domain, wild := strings.CutPrefix(p.name, "*")
	protected := address.Scheme == "https" || name == "localhost" || net.ParseIP(name).IsLoopback()
	return (name == p.name || wild && strings.HasSuffix(name, domain)) && (p.port == "" || p.port == port) && (protected || p.plainHTTP)
}
