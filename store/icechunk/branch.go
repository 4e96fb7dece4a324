package icechunk

import (
	"context"
	"fmt"
	"sync"

	"github.com/zarrfs/zarrfs/store"
)

// branch implements store.Branch.
type branch struct {
	repository *repository

	mu   sync.Mutex
	head *Snapshot
	// key, if not "", had the state seen when the branch was at head.
	key  string
	seen store.Info
}

func (b *branch) Remote() bool { return b.repository.holder.Remote() }

func (b *branch) Head(ctx context.Context) (store.Snapshot, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	r, ref := b.repository, b.head.ref
	if b.key != "" && !b.seen.Weak {
		if info, err := r.holder.Stat(ctx, b.key); err == nil && info.Same(b.seen) {
			return b.head, nil
		} else if err != nil {
			return nil, lost(err)
		}
	}
	table, err := r.readRefs(ctx)
	if err != nil {
		return nil, err
	}
	if ref.Snapshot, err = table.lookup(ctx, KindBranch, ref.Name); err != nil {
		return nil, store.NotAbsence(err)
	} else if ref.Snapshot == "" {
		return nil, fmt.Errorf("the branch %q of the Icechunk repository has been deleted", ref.Name)
	}
	moved := ref != b.head.ref
	// Format 1 keeps the configuration in a file of its own, which is worth a request only for a new commit.
	if moved || table.format() > 1 {
		if err := r.configure(ctx, table); err != nil {
			return nil, store.NotAbsence(err)
		}
	}
	if moved {
		b.head = r.snapshot(ref, b)
	}
	b.key, b.seen = table.version()
	return b.head, nil
}
