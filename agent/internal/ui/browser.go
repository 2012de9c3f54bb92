package ui

import (
	"cmp"
	"fmt"
	"html"
	"os"
	"os/exec"
	"syscall"
)

// HasBrowser reports whether there is a desktop, or a browser that the user has named.
func HasBrowser() bool {
	return cmp.Or(os.Getenv("BROWSER"), os.Getenv("DISPLAY"), os.Getenv("WAYLAND_DISPLAY")) != ""
}

// OpenBrowser starts $BROWSER or xdg-open on a private file that leads to the
// page, since every user can read a command line. The caller removes the file.
func OpenBrowser(url string) (file string, err error) {
	f, err := os.CreateTemp("", "rh-agent-ui-*.html")
	if err != nil {
		return "", err
	}
	_, err = fmt.Fprintf(f, `<!doctype html><meta http-equiv="refresh" content="0;url=%[1]s"><a href="%[1]s">rh-agent</a>`, html.EscapeString(url))
	browser := exec.Command(cmp.Or(os.Getenv("BROWSER"), "xdg-open"), f.Name())
	// In a session of its own, it outlives the Ctrl-C that ends the page.
	browser.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err = cmp.Or(err, f.Close()); err == nil {
		err = browser.Start()
	}
	if err != nil {
		_ = os.Remove(f.Name())
		return "", err
	}
	go func() { _ = browser.Wait() }()
	return f.Name(), nil
}
