package codec

import (
	"errors"
	"testing"

	"github.com/zarrfs/zarrfs/zarrcore/dtype"
)

func TestTheLastStripOfAnImageMayHaveFewerLines(t *testing.T) {
	chain := v2(`[{"id":"imagecodecs_delta","shape":[4,3],"dtype":"|u1"}]`, "|u1", 2)
	stored := []byte{1, 1, 1, 5, 255, 255}
	if _, err := decode(chain, stored, 4, 3); !errors.As(err, new(*ShortError)) {
		t.Errorf("at the full shape: got the error %v", err)
	}
	wantDecoded(t, []byte{1, 2, 3, 5, 4, 3}, chain, stored, 2, 3)
	_, err := decode(chain, stored[:4], 2, 2)
	wantError(t, err, "whole number of lines")
}

func TestAPredictorOfVersion2NeedsItsShape(t *testing.T) {
	_, err := NewV2(parseList(`[{"id":"imagecodecs_delta","shape":null}]`), nil, "C", dtype.Named("uint16"), 2)
	wantError(t, err, `no "shape"`)
}
