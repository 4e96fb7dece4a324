package readahead

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/zarrfs/zarrfs/zarrcore/grid"
)

const (
	kib, mib   = 1 << 10, 1 << 20
	processors = 2
)

// script feeds reads of an array of bytes to a predictor, and adds up the plans.
type script struct {
	*Predictor
	read             Read
	fetched, decoded int64
	last             Plan
	ended            int
}

func newScript(shape, unit []int64, remote bool) *script {
	return &script{Predictor: New(Defaults, processors), read: Read{
		Array:  Array{ID: 1, Shape: shape, Unit: unit, UnitBytes: grid.Product(unit), RequestUnits: 1, Remote: remote, Divisible: true},
		Reader: 1, Budget: 4 << 30,
	}}
}

// line is ten million remote units of 64 KiB.
func line() *script { return newScript([]int64{10_000_000 * 64 * kib}, []int64{64 * kib}, true) }

// volume has layers of 64 units of 4 MiB, which hold 64 planes of 4 MiB.
func volume(remote bool) *script {
	return newScript([]int64{64_000, 2048, 2048}, []int64{64, 256, 256}, remote)
}

// as is another reader of the same predictor, and of another array if the id differs.
func (s *script) as(reader, array uint64) *script {
	other := &script{Predictor: s.Predictor, read: s.read}
	other.read.Reader, other.read.Array.ID, other.read.Request = reader, array, reader<<32
	return other
}

// at makes one read of so many bytes of the row-major order.
func (s *script) at(offset, bytes int64) *script {
	s.read.Request, s.read.Bytes = s.read.Request+1, bytes
	for s.read.Box = range grid.Boxes(s.read.Array.Shape, offset, offset+bytes) {
		s.last = s.Observe(&s.read)
		s.fetched += s.last.Fetch.End - s.last.Fetch.Start
		s.decoded += s.last.Decode.End - s.last.Decode.Start
		s.ended += len(s.last.Ended)
	}
	return s
}

// through reads a range in order.
func (s *script) through(from, to, step int64) *script {
	for offset := from; offset < to; offset += step {
		s.at(offset, step)
	}
	return s
}

// ahead is how far the latest read's stream has been fetched and decoded beyond it, in units.
func (s *script) ahead() (fetched, decoded int64) {
	stream := s.last.Stream
	return stream.fetched - stream.last - 1, stream.decoded - stream.last - 1
}

func TestALookAtAFileSetsNothingOff(t *testing.T) {
	wide := func() *script { return newScript([]int64{1e5, 1e5, 1e5}, []int64{64, 64, 64}, true) }
	for name, s := range map[string]*script{
		"a header":                    wide().at(0, 16*kib),
		"a mebibyte and the next":     wide().through(0, 2*mib, mib),
		"the same in small units":     line().through(0, 2*mib, mib),
		"one read of many units":      line().at(0, 64*mib),
		"one huge unit, and a bit":    newScript([]int64{1 << 40}, []int64{256 * mib}, true).through(0, 257*mib, mib),
		"one index of the first axis": newScript([]int64{100, 4096, 4096}, []int64{1, 4096, 4096}, true).through(16*mib, 32*mib, mib),
	} {
		if s.fetched+s.decoded > 0 {
			t.Errorf("%s: %d units were fetched ahead", name, s.fetched)
		}
	}
}

func TestAStreamStaysInOneIndexOfTheFirstAxisUntilItHasReadBeyond(t *testing.T) {
	s := newScript([]int64{100, 4096, 4096}, []int64{1, 256, 256}, true).through(0, 16*mib, mib)
	if fetched, _ := s.ahead(); s.fetched == 0 || fetched > 0 {
		t.Errorf("%d units were fetched ahead, %d of them beyond the index", s.fetched, fetched)
	}
	if fetched, _ := s.through(16*mib, 25*mib, mib).ahead(); fetched < 256 {
		t.Errorf("after an index and a half, only %d units are fetched ahead", fetched)
	}
}

func TestTheWindowGrowsWithWhatWasReadUpToItsLimits(t *testing.T) {
	s := line()
	for read := int64(1); read <= 2000; read++ {
		fetched, decoded := s.at((read-1)*64*kib, 64*kib).ahead()
		most := min(Defaults.RemoteGrowth*read, Defaults.FetchRequests)
		if fetched > most || read > 4 && fetched < most/4 || decoded > Defaults.DecodeBytes/(64*kib) || read > 4 && decoded == 0 {
			t.Fatalf("after %d units, %d are fetched and %d decoded ahead", read, fetched, decoded)
		}
	}
	large := newScript([]int64{1 << 50}, []int64{16 * mib}, true).through(0, 1<<30, 4*mib)
	if fetched, decoded := large.ahead(); fetched > 64 || fetched < 24 || decoded != processors {
		t.Errorf("of large units, %d are fetched and %d decoded ahead", fetched, decoded)
	}
}

func TestAReaderOfPlanesGetsTheWholeNextLayer(t *testing.T) {
	s := volume(false).through(0, 64*mib, mib)
	if _, decoded := s.ahead(); decoded != 64 || s.fetched > 0 {
		t.Errorf("%d units are decoded ahead, and %d only fetched", decoded, s.fetched)
	}
}

func TestRemoteWindowsMoveInWholeRows(t *testing.T) {
	s := newScript([]int64{1 << 20, 1000, 1000}, []int64{32, 32, 32}, true)
	s.read.Array.RequestUnits = 128
	s.through(0, 64_000_000, 1_000_000)
	for offset := int64(64_000_000); offset < 600_000_000; offset += 1_000_000 {
		if fetch := s.at(offset, 1_000_000).last.Fetch; !fetch.Empty() && fetch.End%(4*32*32) != 0 {
			t.Fatalf("a window ends at unit %d, in rows of %d", fetch.End, 32*32)
		}
	}
}

func TestAReaderOfTheWholeFileNeedNotEarnItsWindow(t *testing.T) {
	s := line()
	s.read.Whole = true
	if s.at(0, 4096); s.fetched < Defaults.FetchRequests/2 || s.last.Isolated {
		t.Errorf("%d units are fetched ahead", s.fetched)
	}
}

func TestManyStreamsAreAllFollowed(t *testing.T) {
	for name, c := range map[string]struct{ readers, each int64 }{"open files": {200, 1}, "threads of one": {1, 24}} {
		first := line()
		var streams []*script
		for i := range c.readers * c.each {
			streams = append(streams, first.as(uint64(1+i/c.each), 1))
			streams[i].read.Request = uint64(i) << 32
		}
		for turn := range int64(6) {
			for i, s := range streams {
				s.at((int64(i)*10_000+turn)*64*kib, 64*kib)
			}
		}
		if i := slices.IndexFunc(streams, func(s *script) bool { return s.fetched == 0 }); i >= 0 {
			t.Errorf("%s: stream %d got no readahead", name, i)
		}
	}
}

func TestAStreamPassesFromReaderToReaderAndSurvivesDisorder(t *testing.T) {
	first := line()
	var last *script
	for file := range int64(40) {
		if file >= 20 {
			file ^= 1
		}
		last = first.as(uint64(1+file), 1).at(file*mib, mib)
	}
	if fetched, _ := last.ahead(); first.streams.Len() != 1 || fetched == 0 {
		t.Errorf("%d streams, with %d units ahead", first.streams.Len(), fetched)
	}
	if len(first.Abandon(1)) != 0 || len(first.Abandon(last.read.Reader)) != 1 {
		t.Error("the stream does not belong to who read last")
	}
	if last.at(40*mib, mib).last.Fetch.Start != 41*16 {
		t.Errorf("after its prefetches were cancelled, it fetches %+v", last.last.Fetch)
	}
}

func TestReadsAtRandomAreIsolatedAndEndNoSequentialStream(t *testing.T) {
	s, random := line().through(0, 16*mib, mib), rand.New(rand.NewPCG(1, 2))
	sequential, fetched := s.last.Stream, s.fetched
	for range 5000 {
		if !s.at(1<<30+random.Int64N(1<<26)*4096, 4096).last.Isolated {
			t.Fatal("a read at random is not isolated")
		}
	}
	if s.fetched != fetched || s.streams.Len() > Defaults.ReaderStreams || s.at(16*mib, mib).last.Stream != sequential {
		t.Errorf("%d units were fetched for them; %d streams", s.fetched-fetched, s.streams.Len())
	}
	if s.at(1<<29, 4096).at(1<<29+4096, 4096).last.Isolated {
		t.Error("a small read that goes straight on is isolated")
	}
}

func TestStreamsOfAllReadersAreBounded(t *testing.T) {
	s := line()
	for reader := range uint64(2 * Defaults.Streams) {
		s.as(reader, reader).at(0, mib)
	}
	if s.streams.Len() != Defaults.Streams || len(s.arrays) != Defaults.Streams {
		t.Errorf("%d streams in %d arrays", s.streams.Len(), len(s.arrays))
	}
}

func TestIdleProcessorsLoadAheadOfAReaderWhoJumpsAllOver(t *testing.T) {
	for name, c := range map[string]struct {
		remote       bool
		budget, want int64
	}{"local": {false, 4 << 30, 100}, "remote": {true, 4 << 30, 0}, "too large": {false, 600 * mib, 0}} {
		s, random := newScript([]int64{400 * mib}, []int64{4 * mib}, c.remote), rand.New(rand.NewPCG(1, 2))
		s.read.Budget = c.budget
		for range 200 {
			s.at(random.Int64N(10)*40*mib+random.Int64N(1000)*4096, 2048)
		}
		if s.decoded != c.want {
			t.Errorf("%s: %d units were loaded ahead, want %d", name, s.decoded, c.want)
		}
	}
}

func (s *script) expectBands(t *testing.T, when string, want ...int64) {
	t.Helper()
	if got := s.last.Grid.Bands; !slices.Equal(got, want) {
		t.Fatalf("%s: bands %v, want %v", when, got, want)
	}
}

func TestALayerThatExceedsTheBudgetIsReadInBands(t *testing.T) {
	s := volume(false)
	s.read.Budget = 100 * mib
	s.through(0, 200*mib, mib).expectBands(t, "a layer of 256 MiB in 100", 22, 0, 0)
	if _, decoded := s.ahead(); decoded > 8 {
		t.Errorf("%d bands are decoded ahead, beyond the budget", decoded)
	}
	s.read.Budget = 4 << 30
	s.through(200*mib, 400*mib, mib).expectBands(t, "once there is room")

	s.read.Budget = 100 * mib
	s.through(400*mib, 600*mib, mib).expectBands(t, "once there is none again", 22, 0, 0)
	s.read.Time = s.read.Time.Add(2 * Defaults.BandLifetime)
	s.at(0, 4096).expectBands(t, "after a pause")
}

func TestDisorderAfterAChangeOfBandsMakesNoSecondStream(t *testing.T) {
	const plane, step = 4 * mib, mib / 2
	s := volume(false)
	s.read.Budget = 200 * mib
	s.through(0, plane, step).expectBands(t, "after a plane", 32, 0, 0)
	s.at(plane+step, step).at(plane, step).through(plane+2*step, 3*plane, step).expectBands(t, "after the next, out of order", 32, 0, 0)
	if streams := len(s.last.Stream.array.streams); streams != 1 {
		t.Errorf("%d streams", streams)
	}
}

func TestAReadThatComesEarlyFromTheNextLayerMakesNoSecondStream(t *testing.T) {
	const layer = 256 * mib
	s := volume(false)
	s.read.Budget = layer + 4*mib
	s.through(0, layer-mib, mib).at(layer+3*mib, mib)
	if streams := len(s.last.Stream.array.streams); streams != 1 {
		t.Errorf("%d streams", streams)
	}
}

func TestOneOfManyReadersDoesNotWidenTheBandsOfAll(t *testing.T) {
	const plane = 4 * mib
	first := volume(false)
	first.read.Budget = 100 * mib
	first.through(0, 2*plane, mib).expectBands(t, "alone", 22, 0, 0)
	first.read.Budget = 400 * mib
	for reader := range int64(3) { // They have only begun, and so have claimed little.
		first.as(uint64(2+reader), 1).through((1+reader)*6400*plane, (1+reader)*6400*plane+plane/4, plane/8)
	}
	first.through(2*plane, 40*plane, mib).expectBands(t, "beside three others", 22, 0, 0)
}

func TestBandsAreNeverThinnerThanAReadIsLong(t *testing.T) {
	s := newScript([]int64{24, 1024, 2048}, []int64{24, 1024, 1024}, false)
	s.read.Budget = 1
	s.through(0, 8*mib, mib).expectBands(t, "without any budget", 1, 512, 0)
}

func TestUnitsThatNeedNoBandsGetNone(t *testing.T) {
	one := newScript([]int64{1 << 30}, []int64{256 * mib}, false)
	one.read.Budget = mib
	one.through(0, 600*mib, mib).expectBands(t, "a lone reader of one unit after another")

	strings := volume(false)
	strings.read.Budget, strings.read.Array.Divisible = mib, false
	strings.through(0, 8*mib, mib).expectBands(t, "units that cannot be cut")
}

func TestReadersShareTheBudgetWhileTheyRead(t *testing.T) {
	first := volume(false)
	first.read.Budget = 400 * mib
	first.through(0, 64*mib, mib).expectBands(t, "alone")
	first.as(2, 2).through(0, 64*mib, mib).expectBands(t, "beside another", 32, 0, 0)
	first.read.Time = first.read.Time.Add(Defaults.ClaimLifetime + time.Second)
	first.as(3, 3).through(0, 64*mib, mib).expectBands(t, "after the others have paused")
}

func TestReadersOfOneArrayThatFitsShareItsUnits(t *testing.T) {
	first := newScript([]int64{128, 2048, 2048}, []int64{64, 256, 256}, false)
	first.read.Budget = 600 * mib
	for reader := range int64(8) {
		first.as(uint64(1+reader), 1).through((7-reader)*64*mib, (7-reader)*64*mib+16*mib, mib).expectBands(t, "eight readers")
	}
}

func TestAReaderWhoGoesOnGetsWholeRowsOfShards(t *testing.T) {
	const row, plane = 32 * 32, 1024 * 1024
	s := newScript([]int64{1 << 20, 1024, 1024}, []int64{32, 32, 32}, true)
	s.read.Array.RequestUnits, s.read.Array.ShardRows = 128, 8
	if s.through(0, 6*plane, plane/4); s.last.Stream.fetched > row {
		t.Errorf("after 6 planes, it has fetched up to unit %d", s.last.Stream.fetched)
	}
	for offset := int64(6 * plane); offset < 600*plane; offset += plane {
		fetch := s.at(offset, plane).last.Fetch
		if !fetch.Empty() && fetch.End%(8*row) != 0 || offset >= 16*plane && s.last.Stream.fetched < s.last.Stream.last+row {
			t.Fatalf("at plane %d, it fetches %+v", offset/plane, fetch)
		}
	}
}

func TestManyStreamsKeepTheProcessorsBusyWithoutALayerAhead(t *testing.T) {
	first := volume(false)
	var last *script
	for reader := range int64(4) {
		last = first.as(uint64(1+reader), 1).through(reader<<34, reader<<34+64*mib, mib)
	}
	if _, decoded := last.ahead(); decoded != 1 {
		t.Errorf("%d units are decoded ahead", decoded)
	}
}

func TestAReadThatIsRepeatedCountsOnce(t *testing.T) {
	s := newScript([]int64{1 << 30}, []int64{4 * kib}, true)
	for file := range int64(4) {
		s.at(file*4*kib, 4*kib).at(file*4*kib, 4*kib)
	}
	if s.streams.Len() != 1 || s.last.Stream.served != 16*kib || s.fetched == 0 {
		t.Errorf("%d streams, and %d units fetched ahead", s.streams.Len(), s.fetched)
	}
}
