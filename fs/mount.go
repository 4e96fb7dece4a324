package fs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"go.uber.org/zap"

	"github.com/zarrfs/zarrfs/fs/mountpoint"
	"github.com/zarrfs/zarrfs/internal/allowance"
	"github.com/zarrfs/zarrfs/view"
)

const (
	// requestSize is the largest read, and the kernel's readahead where that may be raised.
	requestSize = 1 << 20
	// maxBackground bounds the kernel's readahead requests, however much memory there is. Each holds a buffer.
	maxBackground = 48
	// evictors take turns with lookups at a directory's lock, so it takes several to outpace them.
	evictors = 4
)

// Options say how a mount appears.
type Options struct {
	// Source names the mount in the mount table, which every user can read.
	Source string
	// AllowOther lets other users in.
	AllowOther bool
	// UID and GID own the files.
	UID, GID uint32
	// DirectIO makes reads bypass the kernel's page cache.
	DirectIO bool
	// ReadFailed, if set, is told of each failed read that a program gets to see.
	ReadFailed func(path string, err error)
	// Log takes what goes wrong between the kernel and the daemon.
	Log *zap.Logger
}

// Server is a mount that answers.
type Server struct {
	place *mountpoint.Mount // nil if another process has mounted
	ended chan struct{}
}

// Mount serves a view, read-only, at a directory that mountpoint.Check has accepted, or on a descriptor that
// mountpoint.CheckDescriptor has.
func Mount(v *view.View, directory string, o Options) (*Server, error) {
	_, handed := mountpoint.Descriptor(directory)
	if err := checkDevice(); err != nil && !handed {
		return nil, err
	}
	budget := v.Budget()
	background := int(min(maxBackground, budget.Of(allowance.KernelBuffers)/requestSize))
	files := &fileSystem{
		RawFileSystem: fuse.NewDefaultRawFileSystem(),
		view:          v,
		owner:         fuse.Owner{Uid: o.UID, Gid: o.GID},
		inodes:        newInodeTable(budget.Of(allowance.FileInodes), budget.Of(allowance.DirectoryInodes)),
		directIO:      o.DirectIO,
		failures:      readFailures{report: o.ReadFailed},
		waits:         waitList{places: background},
	}
	options := mountOptions(o, background)
	if handed {
		options.DirectMount, options.DirectMountStrict = false, false
	}
	kernel, err := fuse.NewServer(files, directory, options)
	if err != nil {
		return nil, explainRefusal(directory, err)
	}
	s := &Server{ended: make(chan struct{})}
	serve := sync.OnceFunc(func() {
		for range evictors {
			go s.evict(kernel, files.inodes.evicted)
		}
		go func() {
			kernel.Serve()
			close(s.ended)
		}()
	})
	// On Linux the kernel has shaken hands by now. WaitMount would open a file in the mount, and a daemon
	// that is killed while it waits for itself can never exit.
	if runtime.GOOS != "linux" {
		serve()
		err = kernel.WaitMount()
	}
	if err == nil && !handed {
		err = s.settle(directory, o.Log)
	}
	serve()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("mounting at %s: %w", directory, err), kernel.Unmount())
	}
	return s, nil
}

// settle finds the mount in the table and raises its readahead, which each file copies when it is opened.
func (s *Server) settle(directory string, log *zap.Logger) (err error) {
	if s.place, err = mountpoint.Find(directory); err != nil {
		return err
	}
	readahead := "/sys/class/bdi/" + s.place.Device + "/read_ahead_kb"
	if err := os.WriteFile(readahead, []byte(strconv.Itoa(requestSize>>10)), 0); err != nil {
		log.Debug("the kernel's readahead stays at its default", zap.Error(err))
	}
	return nil
}

// Wait returns when someone has unmounted, or unmounts when the context ends. Files that are still
// open then fail once the process exits.
func (s *Server) Wait(ctx context.Context) error {
	select {
	case <-s.ended:
		return nil
	case <-ctx.Done():
		if s.place == nil {
			return nil // Whoever mounted has to unmount.
		}
		return s.place.Detach()
	}
}

func (s *Server) evict(kernel *fuse.Server, evicted <-chan directoryEntry) {
	for {
		select {
		case entry := <-evicted:
			kernel.EntryNotify(entry.parent, entry.name) // fails only if it is gone already
		case <-s.ended:
			return
		}
	}
}

func mountOptions(o Options, background int) *fuse.MountOptions {
	return &fuse.MountOptions{
		Name:                mountpoint.Subtype,
		FsName:              o.Source,
		Options:             []string{"ro"},
		AllowOther:          o.AllowOther,
		DirectMount:         true,
		DirectMountStrict:   os.Geteuid() == 0,
		DirectMountFlags:    mountpoint.Flags,
		MaxWrite:            requestSize,
		MaxBackground:       background,
		CongestionThreshold: background,
		// The first makes O_DIRECT reads count as background requests too. The second lets files be mapped under --direct-io.
		ExtraCapabilities:        fuse.CAP_ASYNC_DIO | fuse.CAP_DIRECT_IO_ALLOW_MMAP,
		DisableXAttrs:            true,
		DisableSplice:            true, // replies are in memory, and it would keep a pipe for each concurrent one
		DisableReadDirPlus:       true, // it would make an inode for every name listed
		ExplicitDataCacheControl: true, // Open decides whether pages stay
		Logger:                   zap.NewStdLog(o.Log),
		PanicHandler: func(cause any) fuse.Status {
			o.Log.Error("a request panicked", zap.Any("cause", cause), zap.Stack("stack"))
			return fuse.EIO
		},
	}
}

func checkDevice() error {
	if mountpoint.Device == "" {
		return nil
	}
	device, err := os.OpenFile(mountpoint.Device, os.O_RDWR, 0)
	if errors.Is(err, syscall.EACCES) {
		return fmt.Errorf("FUSE is not available (%w): have root give it mode 0666, or use `zarrfs serve` or `zarrfs cat`, which need no FUSE", err)
	} else if err != nil {
		return fmt.Errorf("FUSE is not available (%w): run `modprobe fuse`, give a container --device /dev/fuse, "+
			"or use `zarrfs serve` or `zarrfs cat`, which need no FUSE", err)
	}
	return device.Close()
}

func explainRefusal(directory string, err error) error {
	var missing *exec.Error
	switch {
	case errors.As(err, &missing):
		return errors.New("mounting as an ordinary user needs fusermount3: install the package fuse3")
	case errors.Is(err, syscall.EPERM), errors.Is(err, syscall.EACCES):
		return fmt.Errorf("mounting at %s is not permitted: give a container --cap-add SYS_ADMIN, or use `zarrfs serve` or `zarrfs cat`", directory)
	default:
		return fmt.Errorf("cannot mount at %s: %s", directory, strings.TrimSpace(err.Error()))
	}
}
