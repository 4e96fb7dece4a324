package fresh

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrfs/zarrfs/store"
	"github.com/zarrfs/zarrfs/store/storetest"
)

const ttl = time.Minute

type world struct {
	*storetest.Memory
	source  *Source
	objects *Objects
	limit   *Limit
	set     *ReadSet
}

func inWorld(t *testing.T, steps func(*testing.T, *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{Memory: storetest.NewMemory(), objects: NewObjects(100), limit: NewLimit(1 << 20), set: NewReadSet()}
		w.source = &Source{Store: w.Memory, Origin: w.Memory, Reader: 1, TTL: ttl}
		w.Put("a", []byte("1"))
		steps(t, w)
	})
}

// fetch stands for a request for a key.
func (w *world) fetch(key string) *Object {
	info, _ := w.Stat(context.Background(), key)
	w.Counters.Requests.Add(-1)
	return w.objects.Saw(w.source, []string{key}, info, time.Now())
}

func (w *world) serve(o *Object) bool { return w.set.Add(o, w.source, time.Time{}, w.limit) }

func (w *world) expect(t *testing.T, current bool, requests int64) {
	t.Helper()
	got := w.set.Revalidate(t.Context(), time.Now())
	if asked := w.Counters.Requests.Swap(0); got != current || asked != requests {
		t.Fatalf("current: %v after %d requests, want %v after %d", got, asked, current, requests)
	}
}

func TestAnObjectCostsOneRequestForEachTTLHoweverOftenItWasRead(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		for range 10 {
			w.serve(w.fetch("a"))
			w.serve(w.fetch("absent"))
		}
		w.expect(t, true, 0)
		time.Sleep(2 * ttl)
		w.expect(t, true, 2)
		w.expect(t, true, 0)
	})
}

func TestEveryKindOfChangeIsFound(t *testing.T) {
	for name, change := range map[string]func(*world){
		"rewritten":                        func(w *world) { w.Put("a", []byte("2")) },
		"deleted":                          func(w *world) { w.Delete("a") },
		"created":                          func(w *world) { w.Put("b.0", []byte("2")) },
		"created under its other spelling": func(w *world) { w.Put("b/0", []byte("2")) },
	} {
		inWorld(t, func(t *testing.T, w *world) {
			w.serve(w.fetch("a"))
			w.serve(w.objects.Saw(w.source, []string{"b.0", "b/0"}, store.Info{}, time.Now()))
			change(w)
			if time.Sleep(2 * ttl); w.set.Revalidate(t.Context(), time.Now()) {
				t.Errorf("a key that was %s went unnoticed", name)
			}
		})
	}
}

func TestAWeakVersionCountsAsChangedOnceItHasExpired(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.IsWeak = true
		w.Put("a", []byte("1"))
		old := w.fetch("a")
		w.serve(old)
		if time.Sleep(2 * ttl); w.fetch("a") == old {
			t.Error("two contents may share a record")
		}
		w.expect(t, false, 0)
	})
}

func TestRevalidatingRaisesWhatFurtherReadsNeed(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		o := w.fetch("a")
		time.Sleep(ttl / 2)
		if w.set.Revalidate(t.Context(), time.Now().Add(ttl)); w.serve(o) {
			t.Error("an object was served that expires before the time that was promised")
		}
	})
}

func TestACheckThatBeganAfterTheReadDidIsAlwaysGoodEnough(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.source.TTL = 0
		since, o := time.Now(), w.fetch("a")
		time.Sleep(time.Second) // the round trip, during which another program opens the file
		w.expect(t, true, 0)
		if w.serve(o) || !w.set.Add(o, w.source, since, w.limit) {
			t.Error("only the read that has waited for the object may use it")
		}
	})
}

func TestAnotherReaderChecksForItself(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		o, other := w.fetch("a"), *w.source
		other.Reader, other.Immutable = 2, true
		if o.Meets(&other, Need{}) {
			t.Error("one snapshot took the word of another")
		}
		if err := o.Revalidate(t.Context(), &other); err != nil || !o.Meets(&other, Need{Until: time.Now().Add(Forever)}) {
			t.Errorf("an immutable store needs a second check, or %v", err)
		}
	})
}

func TestASetThatIsTooLargeToCheckCountsAsChanged(t *testing.T) {
	for name, prepare := range map[string]func(*world){
		"memory":   func(w *world) { w.limit = NewLimit(100) },
		"requests": func(w *world) { w.IsRemote = true },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				prepare(w)
				for i := range maxRemoteChecks + 1 {
					w.serve(w.fetch(fmt.Sprint(i)))
				}
				w.expect(t, true, 0)
				time.Sleep(2 * ttl)
				w.expect(t, false, 0)
			})
		})
	}
}

func TestTheTableOfObjectsIsBounded(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		for i := range 1000 {
			w.fetch(fmt.Sprint(i))
		}
		if n := len(w.objects.newer) + len(w.objects.older); n > 100 {
			t.Errorf("it holds %d objects", n)
		}
	})
}

func TestWhichRepliesPromptALookAtTheMetadata(t *testing.T) {
	const second = time.Second
	for name, c := range map[string]struct {
		remote, absent, unknown bool
		written, now            time.Duration // after the last look
		looks                   int
	}{
		"an old remote chunk":         {remote: true, written: -second, now: second},
		"a newer remote chunk":        {remote: true, written: second, now: 2 * second, looks: 1},
		"one of unknown age":          {remote: true, unknown: true, now: second, looks: 1},
		"an old one after the ttl":    {remote: true, written: -second, now: 2 * ttl, looks: 1},
		"a miss":                      {remote: true, absent: true, looks: 1},
		"an old chunk in a directory": {written: -second, looks: 1},
	} {
		inWorld(t, func(t *testing.T, w *world) {
			w.IsRemote = c.remote
			looks, reply := 0, store.Info{Version: "1", Written: time.Now().Add(c.written)}
			watch := NewWatch(w.source, func(context.Context) (bool, error) {
				looks++
				return false, nil
			}, time.Now())
			if c.absent {
				reply = store.Info{}
			} else if c.unknown {
				reply.Written = time.Time{}
			}
			time.Sleep(c.now)
			if ok, err := watch.Explains(t.Context(), watch.Mark(), reply); !ok || err != nil || looks != c.looks {
				t.Errorf("%s: %v, %v after %d looks, want %d", name, ok, err, looks, c.looks)
			}
		})
	}
}

func TestAMissCountsOnlyIfALookAfterItFindsNoChangeSinceBeforeIt(t *testing.T) {
	type outcome struct {
		rewritten bool
		err       error
	}
	for name, first := range map[string]outcome{"rewritten": {rewritten: true}, "away": {err: errors.New("deleted")}, "the same": {}} {
		inWorld(t, func(t *testing.T, w *world) {
			outcomes, looks := make(chan outcome), 0
			watch := NewWatch(w.source, func(context.Context) (bool, error) {
				looks++
				o := <-outcomes
				return o.rewritten, o.err
			}, time.Now())
			verdicts := make(chan bool, 3)
			miss := func(before Mark) {
				ok, _ := watch.Explains(t.Context(), before, store.Info{})
				verdicts <- ok
			}
			before := watch.Mark()
			go miss(before)
			synctest.Wait()
			if first.err == nil { // these come during the first look, which began too early for them
				go miss(before)
				go miss(before)
				synctest.Wait()
			}
			outcomes <- first
			if synctest.Wait(); first.err != nil {
				go miss(before)
			}
			outcomes <- outcome{}
			synctest.Wait()
			for close(verdicts); len(verdicts) > 0; {
				if ok := <-verdicts; ok != (first == outcome{}) || looks != 2 {
					t.Errorf("metadata that was %s: absent = %v after %d looks", name, ok, looks)
				}
			}
		})
	}
}
