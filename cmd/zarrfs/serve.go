package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/signal"
	"path"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/zarrfs/zarrfs/server"
)

type serveFlags struct {
	treeFlags
	listen  string
	noToken bool
}

func newServeCommand() *cobra.Command {
	var flags serveFlags
	command := &cobra.Command{
		Use:   "serve [flags] SOURCE...",
		Short: "Serve a store's files over HTTP",
		Long: `Serve shows the files that a mount would have over HTTP, until it is interrupted. It needs no FUSE.
Its first line of output is the URL of the root. That URL holds a random token, without which the server
tells nothing, so other users of the machine cannot read.`,
		Example: `  zarrfs serve scene.zarr
  gdalinfo /vsicurl/http://127.0.0.1:PORT/TOKEN/red/data.geo.tif
  zarrfs serve --listen :8000 --no-token public.zarr`,
		PreRunE: func(_ *cobra.Command, args []string) error {
			if _, _, err := net.SplitHostPort(flags.listen); err != nil {
				return fmt.Errorf("--listen %s: give HOST:PORT, as in 127.0.0.1:8000", flags.listen)
			}
			return flags.check(args)
		},
		RunE: action(func(command *cobra.Command, args []string) error { return flags.run(command.Context(), args) }),
	}
	flags.register(command.Flags())
	flags.log.serving = true
	command.Flags().StringVar(&flags.listen, "listen", "127.0.0.1:0", "listen at this `ADDRESS`; the port 0 stands for any free one")
	command.Flags().BoolVar(&flags.noToken, "no-token", false, "let everyone read who can connect")
	return command
}

func (f *serveFlags) run(ctx context.Context, sources []string) error {
	ctx, stop := signal.NotifyContext(ctx, heeded(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)...)
	defer stop()
	signal.Ignore(syscall.SIGPIPE) // a log that nobody reads must not end the server
	opened, err := f.openArguments(ctx, sources)
	if err != nil {
		return err
	}
	defer opened.close()
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer listener.Close()
	options := server.Options{Limits: server.DefaultLimits, Log: opened.log}
	if !f.noToken {
		options.Token = strings.ToLower(rand.Text())
	}
	if _, err := fmt.Println(rootURL(listener.Addr().(*net.TCPAddr), options.Token)); err != nil {
		return err
	}
	return server.Serve(ctx, listener.(*net.TCPListener), opened.FS, options)
}

// rootURL names the machine if the server listens on all its addresses.
func rootURL(address *net.TCPAddr, token string) string {
	root := url.URL{Scheme: "http", Host: address.String(), Path: path.Join("/", token)}
	if name, err := os.Hostname(); err == nil && address.IP.IsUnspecified() {
		root.Host = net.JoinHostPort(name, strconv.Itoa(address.Port))
	}
	return root.JoinPath("/").String()
}
