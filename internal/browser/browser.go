// Package browser drives headless Chromium for the tests of pages. It speaks the DevTools protocol
// over a pipe, for the few commands that they need; the libraries for it take longer to build than the tests to run.
package browser

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/kiln-dsl/kiln/internal/testenv"
)

// A Tab fails its test if a script throws, or the page logs an error or makes a request.
type Tab struct {
	t        *testing.T
	commands *os.File
	answers  *os.File
	reader   *bufio.Reader
	id       int
	session  string
	loaded   bool
	address  string
}

type object = map[string]any

// Start runs the browser that KILN_TEST_CHROMIUM names, or else chromium, until the test ends.
func Start(t *testing.T) *Tab {
	t.Helper()
	program := cmp.Or(os.Getenv("KILN_TEST_CHROMIUM"), "chromium")
	testenv.SkipIfQuick(t, "it needs Chromium")
	testenv.Need(t, program)
	args := strings.Fields(`--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
		--disable-component-update --disable-sync --disable-crash-reporter --hide-scrollbars --remote-debugging-pipe`)
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // or it would not start
	}
	profile, err := os.MkdirTemp("", "kiln-chromium-")
	tab := &Tab{t: t}
	tab.check(err)
	cmd := exec.Command(program, append(args, "--user-data-dir="+profile)...)
	cmd.ExtraFiles = make([]*os.File, 2)
	cmd.ExtraFiles[0], tab.commands, err = os.Pipe()
	tab.check(err)
	tab.answers, cmd.ExtraFiles[1], err = os.Pipe()
	tab.check(err)
	tab.check(cmp.Or(cmd.Start(), cmd.ExtraFiles[0].Close(), cmd.ExtraFiles[1].Close()))
	t.Cleanup(func() {
		kill := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
		defer kill.Stop()
		_ = cmp.Or(tab.commands.Close(), tab.answers.Close(), cmd.Wait(), os.RemoveAll(profile)) // it ends with its pipe, though its children may still write
	})

	tab.reader = bufio.NewReader(tab.answers)
	var target struct{ TargetID, SessionID string }
	tab.send("Target.createTarget", object{"url": "about:blank"}, &target)
	tab.send("Target.attachToTarget", object{"targetId": target.TargetID, "flatten": true}, &target)
	tab.session = target.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		tab.send(domain+".enable", nil, nil)
	}
	tab.send("Emulation.setFocusEmulationEnabled", object{"enabled": true}, nil)
	tab.send("Emulation.setDeviceMetricsOverride", object{"width": 1440, "height": 900, "deviceScaleFactor": 1, "mobile": false}, nil)
	return tab
}

func (tab *Tab) check(err error) {
	tab.t.Helper()
	if err != nil {
		tab.t.Fatal(err)
	}
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

func (tab *Tab) receive() (m message) {
	tab.t.Helper()
	tab.check(tab.answers.SetReadDeadline(time.Now().Add(3 * time.Minute)))
	text, err := tab.reader.ReadBytes(0)
	tab.check(err)
	tab.check(json.Unmarshal(text[:len(text)-1], &m))
	switch m.Method {
	case "Page.loadEventFired":
		tab.loaded = true
	case "Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening":
		tab.t.Fatalf("%s: %s", m.Method, m.Params)
	case "Network.requestWillBeSent":
		var p struct{ Request struct{ URL string } }
		if tab.check(json.Unmarshal(m.Params, &p)); p.Request.URL != tab.address && !strings.HasPrefix(p.Request.URL, "data:") {
			tab.t.Errorf("the page asked for %s", p.Request.URL)
		}
	}
	return m
}

func (tab *Tab) send(method string, params object, result any) {
	tab.t.Helper()
	tab.id++
	text, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  object `json:"params,omitempty"`
		Session string `json:"sessionId,omitempty"`
	}{tab.id, method, params, tab.session})
	tab.check(err)
	_, err = tab.commands.Write(append(text, 0))
	tab.check(err)
	m := tab.receive()
	for m.ID != tab.id {
		m = tab.receive()
	}
	if m.Error != nil {
		tab.t.Fatalf("%s: %s", method, m.Error)
	} else if result != nil {
		tab.check(json.Unmarshal(m.Result, result))
	}
}

// Open loads a file, by its absolute path.
func (tab *Tab) Open(path string) {
	tab.t.Helper()
	tab.loaded, tab.address = false, (&url.URL{Scheme: "file", Path: path}).String()
	for tab.send("Page.navigate", object{"url": tab.address}, nil); !tab.loaded; {
		tab.receive()
	}
}

// Eval returns the value of an expression, or of the promise that it gives, as text.
func (tab *Tab) Eval(format string, args ...any) string {
	tab.t.Helper()
	var answer struct {
		Result           struct{ Value any }
		ExceptionDetails json.RawMessage
	}
	expression := fmt.Sprintf(format, args...)
	tab.send("Runtime.evaluate", object{"expression": expression, "returnByValue": true, "awaitPromise": true}, &answer)
	if answer.ExceptionDetails != nil {
		tab.t.Fatalf("%s: %s", expression, answer.ExceptionDetails)
	}
	return fmt.Sprint(answer.Result.Value)
}

// Text returns that of the visible elements which match a selector, each on a line.
func (tab *Tab) Text(selector string) string {
	tab.t.Helper()
	return tab.Eval(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.textContent).join("\n")`, selector)
}

// Click clicks the first visible element that matches a selector and has some text.
func (tab *Tab) Click(selector, text string) {
	tab.t.Helper()
	var x, y float64
	_, err := fmt.Sscan(tab.Eval(`(e => {
		e.scrollIntoView({block: "center", inline: "start"});
		const box = e.getBoundingClientRect();
		return (Math.max(box.x, 0) + Math.min(box.width / 2, 30)) + " " + (box.y + box.height / 2);
	})([...document.querySelectorAll(%q)].find(e => e.checkVisibility() && e.textContent.includes(%q)))`, selector, text), &x, &y)
	tab.check(err)
	tab.ClickAt(x, y)
}

// ClickAt moves the mouse to a point of the window, and clicks.
func (tab *Tab) ClickAt(x, y float64) {
	tab.t.Helper()
	tab.send("Input.dispatchMouseEvent", object{"type": "mouseMoved", "x": x, "y": y}, nil)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		tab.send("Input.dispatchMouseEvent", object{"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}, nil)
	}
}

// Press presses keys, named as by KeyboardEvent.key.
func (tab *Tab) Press(keys ...string) {
	tab.t.Helper()
	for _, key := range keys {
		event := object{"type": "keyDown", "key": key, "windowsVirtualKeyCode": map[string]int{"Tab": 9, "Enter": 13}[key]}
		if len(key) == 1 {
			event["text"] = key
		} else if key == "Enter" {
			event["text"] = "\r"
		}
		tab.send("Input.dispatchKeyEvent", event, nil)
		tab.send("Input.dispatchKeyEvent", object{"type": "keyUp", "key": key}, nil)
	}
}

// Prefer sets the system's colour scheme: light or dark.
func (tab *Tab) Prefer(scheme string) {
	tab.t.Helper()
	tab.send("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
}

// Screenshot returns the window as a PNG file.
func (tab *Tab) Screenshot() []byte {
	tab.t.Helper()
	var shot struct{ Data []byte }
	tab.send("Page.captureScreenshot", nil, &shot)
	return shot.Data
}
