package cache

import (
	"context"
	"errors"
	"testing"
)

func TestClaim(t *testing.T) {
	c := &Cache{Dir: t.TempDir()}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	release, err := c.Claim(ended, "a")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.Claim(ended, "a"); !errors.Is(err, context.Canceled) {
		t.Errorf("a second claim gives %v", err)
	}
	if _, err := c.Claim(ended, "b"); err != nil {
		t.Errorf("that of another entry gives %v", err)
	}
	go release()
	if _, err := c.Claim(t.Context(), "a"); err != nil {
		t.Errorf("one that waits gives %v", err)
	}
}
