package drawing

import (
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"kubestead/internal/ui"
)

// All text is in a fixed-width face, so that its width is known without the font.
const (
	charWidth  = 8
	lineHeight = 18
)

// The picture has its own background, so it can be read on a dark page too.
const style = `text{font:13px "DejaVu Sans Mono",Menlo,Consolas,monospace;fill:#1f2328}
.title{font-weight:bold}.note{fill:#59636e}.page{fill:#fff}
.box{fill:#fff;stroke:#818b98}.network{fill:#f6f8fa;stroke:#818b98}.zone{fill:#e6eaef}
.wire{fill:none;stroke:#59636e;stroke-width:1.5}.arrow{fill:#59636e}.rule{stroke:#c8d1da}
.create{stroke:#1a7f37}.update{stroke:#9a6700}.replace{stroke:#bc4c00}.delete{stroke:#cf222e;stroke-dasharray:5 3}
.box.create{fill:#dafbe1}.box.update{fill:#fff8c5}.box.replace{fill:#ffd8b5}.box.delete{fill:#ffebe9}`

// canvas collects shapes. Later ones cover earlier ones.
type canvas struct{ body strings.Builder }

func (c *canvas) rect(x, y, width, height int, class string) {
	fmt.Fprintf(&c.body, `<rect x="%d" y="%d" width="%d" height="%d" rx="6" class="%s"/>`+"\n", x, y, width, height, strings.TrimSpace(class))
}

// text puts a line with its top left corner at x and y.
func (c *canvas) text(x, y int, class, text string) {
	fmt.Fprintf(&c.body, `<text x="%d" y="%d" class="%s">%s</text>`+"\n", x, y+lineHeight-5, class, escape(text))
}

func (c *canvas) path(class, format string, coordinates ...any) {
	fmt.Fprintf(&c.body, `<path d="%s" class="%s"/>`+"\n", fmt.Sprintf(format, coordinates...), class)
}

// explained gives what draw adds a tooltip.
func (c *canvas) explained(lines []string, draw func()) {
	c.body.WriteString("<g>")
	if len(lines) > 0 {
		escaped := make([]string, len(lines))
		for i, line := range lines {
			escaped[i] = escape(line)
		}
		c.body.WriteString("<title>" + strings.Join(escaped, "\n") + "</title>")
	}
	draw()
	c.body.WriteString("</g>\n")
}

func (c *canvas) document(width, height int, title string) string {
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>%s</title>
<style>%s</style>
<rect width="%[1]d" height="%[2]d" class="page"/>
%[5]s</svg>
`, width, height, escape(title), style, &c.body)
}

func escape(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(ui.OneLine(text))) // a Builder does not fail
	return out.String()
}

func textWidth(lines ...string) (widest int) {
	for _, line := range lines {
		widest = max(widest, charWidth*ansi.StringWidth(ui.OneLine(line)))
	}
	return widest
}
