package icechunk

import (
	"strings"
	"testing"

	"github.com/zarrfs/zarrfs/integration/harness"
)

func TestARepositoryInAFolderOfStoresSaysHowToOpenIt(t *testing.T) {
	t.Parallel()
	m := harness.Mount(t, "../../store/icechunk/testdata")
	for _, name := range []string{"format1", "format2"} {
		if reason := string(m.Read(t, name+"/ERROR.txt")); !strings.Contains(reason, "Icechunk") || !strings.Contains(reason, "SOURCE") {
			t.Errorf("%s: the reason is %q", name, reason)
		}
	}
}
