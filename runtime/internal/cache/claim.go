package cache

import (
	"context"
	"path/filepath"
	"sync"
)

var claims sync.Map // the path of an entry to a channel, which is closed on its release

// Claim waits until no other goroutine has claimed an entry, so that several which want the same one build it once.
func (c *Cache) Claim(ctx context.Context, key string) (release func(), err error) {
	path, mine := filepath.Join(c.Dir, key), make(chan struct{})
	for {
		other, taken := claims.LoadOrStore(path, mine)
		if !taken {
			return func() { claims.Delete(path); close(mine) }, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
