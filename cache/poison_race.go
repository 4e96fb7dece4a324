//go:build race

package cache

// poison overwrites a released buffer, so that whoever still uses it gets wrong bytes and a report of the race.
func poison(buffer []byte) {
	buffer[0] = 0xdb
	for done := 1; done < len(buffer); done *= 2 {
		copy(buffer[done:], buffer[:done])
	}
}
