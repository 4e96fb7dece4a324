package store

import "testing"

func TestRedact(t *testing.T) {
	for location, want := range map[string]string{
		"/data/what?.zarr":                      "/data/what?.zarr",
		"s3://bucket/a@b.zarr":                  "s3://bucket/a@b.zarr",
		"https://host:8443/a@b?sig=secret":      "https://host:8443/a@b",
		"https://host/a?sig=se@cret#more":       "https://host/a",
		"https://[::1]:80/a@b":                  "https://[::1]:80/a@b",
		"https://me:secret@host/a":              "https://host/a",
		"https://me:se/cret@host/a":             "https://host/a",
		"https://me:se?cret@host/a?sig=secret":  "https://host/a",
		"https://me:se#cret@host/a":             "https://host/a",
		"https://host?sig=secret&by=me@example": "https://host",
		"zip://a::https://host/a?sig=secret":    "zip://a::https://host/a",
	} {
		if got := Redact(location); got != want {
			t.Errorf("Redact(%q) = %q, want %q", location, got, want)
		}
	}
}
