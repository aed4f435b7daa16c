package ztp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v4"

	"kubestead/api"
	"kubestead/internal/yamldoc"
)

// ManifestDir is the usual name of the directory of built-in manifests.
const ManifestDir = "extra-manifest"

// manifest is an entry of a cluster's ConfigMap. All clusters that have it share it.
type manifest struct {
	documents []object
	text      string
	// encoded is text as the encoder writes it.
	encoded []byte
}

// MarshalJSON gives the manifest as the text that it is in a ConfigMap.
func (m *manifest) MarshalJSON() ([]byte, error) { return json.Marshal(m.text) }

// newManifest marks the documents as generated. Their text is a value in the ConfigMap, so it comes from the
// library that the generator used, and is the same to the byte.
func newManifest(documents ...object) (*manifest, error) {
	texts := make([]string, len(documents))
	for i, document := range documents {
		mapAt(document, "metadata", "annotations")[generatedKey] = "{}"
		text, err := yaml.Marshal(document)
		if err != nil {
			return nil, err
		}
		texts[i] = string(text)
	}
	return &manifest{documents: documents, text: strings.Join(texts, "---\n")}, nil
}

// parseManifest returns nil for a file with no document.
func parseManifest(file string, text io.Reader) (*manifest, error) {
	parsed, err := yamldoc.Parse(file, text)
	if err != nil || len(parsed) == 0 {
		return nil, err
	}
	var r report
	documents := make([]object, len(parsed))
	for i, document := range parsed {
		var isMap bool
		if documents[i], isMap = r.untyped(rootOf(document)).(object); !isMap {
			r.fail(rootOf(document), "this is not a manifest, as every file in its directory must be")
		}
	}
	if err := r.findings.Err(); err != nil {
		return nil, err
	}
	return newManifest(documents...)
}

// library holds the directories of manifests that have been read, and what was made from them.
type library struct {
	builtIn     *string
	directories map[string]loaded[*directory]
	// made is keyed by all that went into each manifest.
	made map[string]loaded[*manifest]
}

type directory struct {
	path        string
	files       []sourceFile
	hasWorkload bool
}

// sourceFile is a manifest, a Go template for one, or an error.
type sourceFile struct {
	name, path string
	manifest   *manifest
	template   *template.Template
	// source is the template's text.
	source string
	err    error
}

// builtInDir returns the directory of the built-in manifests, or "" if there is none with anything in it.
func (s *session) builtInDir() string {
	if s.library.builtIn == nil {
		s.library.builtIn = new("")
		for _, path := range s.builtInCandidates() {
			d, err := s.library.directory(path, true)
			if !errors.Is(err, fs.ErrNotExist) && (err != nil || len(d.files) > 0 || d.hasWorkload) {
				s.library.builtIn = &path
				break
			}
		}
	}
	return *s.library.builtIn
}

func (s *session) builtInCandidates() []string {
	if s.NoBuiltinManifests && s.ManifestPath == "" {
		return nil
	}
	candidates := []string{cmp.Or(s.ManifestPath, ManifestDir)}
	if !filepath.IsAbs(candidates[0]) {
		for _, dir := range s.programDirs {
			candidates = append(candidates, filepath.Join(dir, candidates[0]))
		}
	}
	return candidates
}

func (l *library) directory(path string, withTemplates bool) (*directory, error) {
	key := path
	if withTemplates {
		key += "\x00templates"
	}
	return once(&l.directories, key, func() (*directory, error) {
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		d := &directory{path: path}
		for _, entry := range entries {
			f := sourceFile{name: entry.Name(), path: filepath.Join(path, entry.Name())}
			if strings.HasPrefix(f.name, ".") {
				continue
			}
			if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() {
				d.hasWorkload = d.hasWorkload || f.name == workloadDir
				continue
			}
			if f.err = f.read(withTemplates); f.err != nil || f.manifest != nil || f.template != nil {
				d.files = append(d.files, f)
			}
		}
		return d, nil
	})
}

func (f *sourceFile) read(withTemplates bool) (err error) {
	if f.source, err = readText(f.path); err != nil {
		return err
	}
	if withTemplates && strings.HasSuffix(f.name, templateSuffix) {
		f.template, err = template.New(f.path).Parse(f.source)
		return templateProblem(err)
	}
	f.manifest, err = parseManifest(f.path, strings.NewReader(f.source))
	return err
}

func templateProblem(err error) error {
	if err == nil {
		return nil
	}
	return api.Problems{{Message: strings.TrimPrefix(err.Error(), "template: ")}} // It starts with the file and the line.
}

// mostInFile is far more than fits a ConfigMap.
const mostInFile = 16 << 20

var errTooLarge = errors.New("it is larger than the limit of 16 MiB")

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var text boundedBuffer
	_, err = io.Copy(&text, file)
	return text.buffer.String(), err
}

type boundedBuffer struct{ buffer bytes.Buffer }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.buffer.Len()+len(p) > mostInFile {
		return 0, errTooLarge
	}
	return b.buffer.Write(p)
}

const templateSuffix = ".tmpl"

// execute runs a template for one role of a cluster. It returns nil if that gives nothing.
func (l *library) execute(f sourceFile, role string, c *cluster) (*manifest, error) {
	var text boundedBuffer
	if err := f.template.Execute(&text, struct {
		Role string
		Data *cluster
	}{role, c}); err != nil {
		return nil, templateProblem(err)
	}
	return l.fromText(f.path+" (its output)", text.buffer.String())
}

func (l *library) fromText(file, text string) (*manifest, error) {
	return once(&l.made, file+"\x00"+text, func() (*manifest, error) {
		if strings.TrimSpace(text) == "" {
			return nil, nil
		}
		return parseManifest(file, strings.NewReader(text))
	})
}

const workloadDir = "workload"

// workload makes the manifest that pins the system's own work to a set of CPUs.
func (l *library) workload(d *directory, role, cpuset string) (*manifest, error) {
	return once(&l.made, strings.Join([]string{d.path, workloadDir, role, cpuset}, "\x00"), func() (*manifest, error) {
		replacements := []string{"$mcp", role}
		for _, part := range [][2]string{{"$crio", "crio.conf"}, {"$k8s", "kubelet.conf"}} {
			path := filepath.Join(d.path, workloadDir, part[1])
			text, err := readText(path)
			if err != nil {
				return nil, yamldoc.Unreadable(path, err)
			}
			replacements = append(replacements, part[0], base64.StdEncoding.EncodeToString([]byte(strings.ReplaceAll(text, "$cpuset", cpuset))))
		}
		path := filepath.Join(d.path, workloadDir, "03-workload-partitioning.yaml")
		text, err := readText(path)
		if err != nil {
			return nil, yamldoc.Unreadable(path, err)
		}
		return l.fromText(path, strings.NewReplacer(replacements...).Replace(text))
	})
}
