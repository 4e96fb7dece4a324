package zarrfs_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"log"

	"github.com/zarrfs/zarrfs"
)

func Example() {
	files, err := zarrfs.Open(context.Background(), zarrfs.Options{}, "examples/weather.zarr")
	if err != nil {
		log.Fatal(err)
	}
	defer files.Close()

	// The functions of io/fs work, and a selection opens by name.
	text, err := fs.ReadFile(files, "lat/data@0..3.csv")
	if err != nil {
		log.Panic(err)
	}
	fmt.Printf("%s", text)

	// Any part of a file can be read, and only the chunks behind that part are decoded.
	file, err := files.OpenContext(context.Background(), "lat/data.raw")
	if err != nil {
		log.Panic(err)
	}
	defer file.Close()
	var third float32
	if err := binary.Read(io.NewSectionReader(file, 2*4, 4), binary.LittleEndian, &third); err != nil {
		log.Panic(err)
	}
	fmt.Println("The third latitude is", third)
	// Output:
	// -85.0
	// -75.0
	// -65.0
	// The third latitude is -65
}
