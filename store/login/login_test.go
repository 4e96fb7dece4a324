package login

import (
	"encoding/base64"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// isolate gives the test an empty home, and returns a function that writes a file there.
func isolate(t *testing.T) (write func(name, text string) string) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, name := range []string{"NETRC", "ZARRFS_TOKENS", "EARTHDATA_TOKEN", "HF_TOKEN", "HF_TOKEN_PATH", "HF_HOME", "HF_ENDPOINT", "XDG_CACHE_HOME"} {
		t.Setenv(name, "")
	}
	return func(name, text string) string {
		path := filepath.Join(home, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatalf("cannot write %s", path)
		}
		return path
	}
}

func find(t *testing.T, tokenFiles ...string) *Logins {
	t.Helper()
	logins, err := Find(tokenFiles)
	if err != nil {
		t.Fatal(err)
	}
	return logins
}

// want checks the header for each address. It sends no request.
func want(t *testing.T, logins *Logins, headers map[string]string) {
	t.Helper()
	for text, header := range headers {
		address, _ := url.Parse(text)
		if got, err := logins.Authorization(address); got != header || err != nil {
			t.Errorf("%s gets %q and %v, want %q", text, got, err, header)
		}
	}
}

func basic(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }

func TestNetrcAsPeopleWriteIt(t *testing.T) {
	write := isolate(t)
	for text, pair := range map[string]string{
		"machine a.test login me password pw":                                                       "me:pw",
		"\ufeffmachine A.test\r\n\tlogin me\r\n\tpassword pw\r\n":                                   "me:pw",
		"machine b.test login you password no\nmachine a.test password pw account x login me\n":     "me:pw",
		"# machine a.test login old password old\nmachine a.test login me password p#w # mine\n":    "me:p#w",
		"#\nmachine a.test login me password #pw\nmachine a.test login later password no":           "me:#pw",
		`machine a.test login "me" password "two \"words\""`:                                        `me:two "words"`,
		`machine a.test login me password two\ words\\`:                                             `me:two words\`,
		`machine a.test login me password "pw`:                                                      `me:"pw`,
		"machine a.test login machine password default":                                             "machine:default",
		"macdef init\nmachine a.test login no password no\n\nmachine a.test login me password pw\n": "me:pw",
		"machine a.test protocol https login me password pw\ndefault login any password no":         "me:pw",
	} {
		write(".netrc", text)
		want(t, find(t), map[string]string{"https://a.test:8443/x": basic(pair), "https://sub.a.test/": "", "https://c.test/": ""})
	}
	t.Setenv("NETRC", os.DevNull)
	want(t, find(t), map[string]string{"https://a.test/": ""})
}

func TestATokenGoesOnlyToItsHosts(t *testing.T) {
	write := isolate(t)
	write(".cache/huggingface/token", "hub\n")
	write(".netrc", "machine a.test login me password pw")
	t.Setenv("EARTHDATA_TOKEN", "nasa")
	t.Setenv("ZARRFS_TOKENS", "*.b.test=wild==, http://c.test:8080=plain 127.0.0.1=local")
	want(t, find(t, "a.test:443="+write("token", "\ufeffAuthorization: Bearer own\r\n")), map[string]string{
		"https://a.test/x":                                "Bearer own",
		"https://a.test:444/x":                            basic("me:pw"),
		"https://a.test/x?X-Amz-Signature=1":              "",
		"https://x.b.test/":                               "Bearer wild==",
		"http://x.b.test/":                                "",
		"https://xb.test/":                                "",
		"http://c.test:8080/":                             "Bearer plain",
		"http://c.test/":                                  "",
		"http://127.0.0.1:9/":                             "Bearer local",
		"https://huggingface.co/datasets":                 "Bearer hub",
		"http://huggingface.co/datasets":                  "",
		"https://cdn-lfs.huggingface.co/":                 "",
		"https://huggingface.co.other.test/":              "",
		"https://archive.podaac.earthdata.nasa.gov/":      "Bearer nasa",
		"https://data.lpdaac.earthdatacloud.nasa.gov/a/b": "Bearer nasa",
	})
	t.Setenv("HF_TOKEN", "variable")
	t.Setenv("HF_ENDPOINT", "https://mirror.test/")
	want(t, find(t), map[string]string{"https://huggingface.co/": "Bearer variable", "https://mirror.test/": "Bearer variable"})
}

func TestAReplacedTokenIsPickedUp(t *testing.T) {
	write := isolate(t)
	logins := find(t, "a.test="+write("token", "old"))
	for _, step := range []struct{ text, token string }{{"", "old"}, {"new", "new"}} {
		write("token", step.text)
		logins.Forget()
		want(t, logins, map[string]string{"https://a.test/": "Bearer " + step.token})
	}
}

func TestMistakesAreNamedWithoutTheSecret(t *testing.T) {
	write := isolate(t)
	for pair, cause := range map[string]string{
		"secret":   "HOST=FILE",
		"secret==": "HOST=FILE",
		"a.test=" + filepath.Join(t.TempDir(), "x"): "no such file",
		"a.test=" + write("empty", "\n"):            "is empty",
		"a.test=" + write("two", "secret\nmore"):    "one token",
	} {
		if _, err := Find([]string{pair}); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v, want %q", pair, err, cause)
		}
	}
}
