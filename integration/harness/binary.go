package harness

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"testing"
)

var (
	plainBinary = sync.OnceValues(func() (string, error) { return build("zarrfs", "CGO_ENABLED=0") })
	raceBinary  = sync.OnceValues(func() (string, error) { return build("zarrfs-race", "CGO_ENABLED=1", "-race") })
)

// Root returns the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Binary returns the zarrfs to test: $ZARRFS_BINARY, or else a build of the checkout.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("ZARRFS_BINARY"); path != "" {
		return path
	}
	return built(t, plainBinary)
}

// RaceBinary is Binary, built with the race detector if the test itself is.
func RaceBinary(t testing.TB) string {
	t.Helper()
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return built(t, raceBinary)
	}
	return Binary(t)
}

// Command prepares a run of zarrfs.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.Command(Binary(t), args...)
	command.Env = Environment()
	return command
}

// Zarrfs runs zarrfs to its end, which may be a failure.
func Zarrfs(t testing.TB, args ...string) Result {
	t.Helper()
	return Capture(t, Command(t, args...))
}

func built(t testing.TB, binary func() (string, error)) string {
	t.Helper()
	path, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// build links into a place that all test packages share, so that only the first of them pays.
func build(name, cgo string, flags ...string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "zarrfs-tests", fmt.Sprintf("%.8x", sha256.Sum256([]byte(Root()))))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	lock, err := os.Open(folder)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	path := filepath.Join(folder, name)
	command := exec.Command("go", slices.Concat([]string{"build", "-buildvcs=false", "-o", path}, flags, []string{"./cmd/zarrfs"})...)
	command.Dir, command.Env = Root(), append(os.Environ(), cgo)
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building zarrfs: %w\n%s", err, output)
	}
	return path, nil
}
