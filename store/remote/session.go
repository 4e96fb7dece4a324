package remote

import (
	"errors"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"sync/atomic"

	"golang.org/x/net/publicsuffix"
)

// Logins are the user's credentials for web servers.
type Logins interface {
	// Authorization returns the value of that header for an address, or "" if it is to get none.
	Authorization(address *url.URL) (string, error)
	// Forget makes the next call read the credentials' files again.
	Forget()
}

// session is what a client that logs in keeps between requests. It lives in memory only.
type session struct {
	logins    Logins
	cookies   http.CookieJar
	loggingIn leaders
	completed atomic.Int64 // logins at a host other than the one asked
}

func newJar() http.CookieJar {
	jar, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // It cannot fail.
	return jar
}

var errLoggedInMeanwhile = errors.New("another request has logged in")

// login is one chain's use of a session. The cookies that it receives stay its own until it ends,
// because logins that run at the same time would overwrite each other's state.
type login struct {
	session *session // nil if nothing is to be sent
	// mayWait lets the chain give way to another that is logging in.
	mayWait, gaveWay bool
	// anew leaves out the session's cookies, and usedCookies says that some were sent.
	anew, usedCookies bool
	before            int64 // session.completed at the start
	done              func()

	sent     map[*url.URL]string // the Authorization that each address got
	received []*http.Response
	cookies  http.CookieJar
}

func (s *session) begin() login {
	if s == nil {
		return login{}
	}
	return login{session: s, before: s.completed.Load(), sent: map[*url.URL]string{}}
}

// prepare returns a request of a chain that began at origin, with its host's credentials and cookies.
func (l *login) prepare(request *http.Request, origin *url.URL) (*http.Request, error) {
	if l.session == nil {
		return request, nil
	}
	request = request.Clone(request.Context())
	if request.Header.Get("Authorization") == "" {
		authorization, err := l.session.logins.Authorization(request.URL)
		if err != nil {
			return nil, Final("%s", err.Error())
		}
		if l.sent[request.URL] = authorization; authorization != "" {
			request.Header.Set("Authorization", authorization)
			if request.URL.Host != origin.Host && l.waitedForOther(request, origin) {
				l.gaveWay = true
				return nil, errLoggedInMeanwhile
			}
		}
	}
	for _, cookie := range l.cookiesFor(request.URL) {
		request.AddCookie(cookie)
	}
	return request, nil
}

// waitedForOther lets one request log in for all that were sent to a login host together.
func (l *login) waitedForOther(request *http.Request, origin *url.URL) bool {
	if !l.mayWait || l.done != nil {
		return false
	}
	if l.session.completed.Load() != l.before {
		return true
	}
	done, leads := l.session.loggingIn.leadOrWait(request.Context(), origin.Host)
	if leads {
		l.done = done
	}
	return !leads
}

func (l *login) cookiesFor(address *url.URL) []*http.Cookie {
	var shared []*http.Cookie
	if !l.anew {
		shared = l.session.cookies.Cookies(address)
		l.usedCookies = l.usedCookies || len(shared) > 0
	}
	if l.cookies == nil {
		return shared
	}
	own := l.cookies.Cookies(address)
	return append(own, slices.DeleteFunc(shared, func(old *http.Cookie) bool {
		same := func(c *http.Cookie) bool { return c.Name == old.Name }
		// A cookie that the host has set in this chain, and that is not among ours, was withdrawn.
		return slices.ContainsFunc(own, same) || slices.ContainsFunc(l.received, func(r *http.Response) bool {
			return r.Request.URL.Host == address.Host && slices.ContainsFunc(r.Cookies(), same)
		})
	})...)
}

func (l *login) keepCookies(response *http.Response) {
	if l.session == nil || response.Header["Set-Cookie"] == nil {
		return
	}
	if l.cookies == nil {
		l.cookies = newJar()
	}
	l.cookies.SetCookies(response.Request.URL, response.Cookies())
	l.received = append(l.received, response) //nolint:bodyclose // Only its headers are kept.
}

// finish hands the cookies to the session. Those of a chain that gave way to another's login are
// dropped, so that they do not replace the ones that work.
func (l *login) finish() {
	if l.session == nil {
		return
	}
	if !l.gaveWay {
		for _, response := range l.received {
			l.session.cookies.SetCookies(response.Request.URL, response.Cookies())
		}
	}
	if l.done != nil {
		l.session.completed.Add(1)
		l.done()
	}
}

// mayMend reports whether a chain that ended so is worth starting anew.
func (l *login) mayMend(response *http.Response) bool {
	if l.session == nil || holdsObject(response) || response.StatusCode == http.StatusNotFound {
		return false
	}
	return l.credentialsChanged() || response.StatusCode == http.StatusUnauthorized && l.usedCookies
}

// credentialsChanged reads the credentials again, and reports whether the chain would now send others.
func (l *login) credentialsChanged() bool {
	l.session.logins.Forget()
	for address, sent := range l.sent {
		if now, err := l.session.logins.Authorization(address); err == nil && now != sent {
			return true
		}
	}
	return false
}
