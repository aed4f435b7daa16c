package kustomize

import (
	"os"
	"path/filepath"
	"strings"
)

// PluginHome is the directory in which kustomize looks for plugins first.
func PluginHome() (string, error) {
	if dir := os.Getenv("KUSTOMIZE_PLUGIN_HOME"); dir != "" {
		return dir, nil
	}
	if dir := os.Getenv("XDG_CONFIG_HOME"); dir != "" {
		return filepath.Join(dir, "kustomize", "plugin"), nil
	}
	dir, err := os.UserHomeDir()
	return filepath.Join(dir, ".config", "kustomize", "plugin"), err
}

// PluginPath is where the program for a kind must be.
func PluginPath(home, apiVersion, kind string) string {
	return filepath.Join(home, apiVersion, strings.ToLower(kind), kind)
}

// IsCaller reports whether kustomize has started this process as a plugin. Its working directory is then the
// kustomization's, and its first argument a temporary copy of one document, with other lines than the original.
func IsCaller() bool { return os.Getenv("KUSTOMIZE_PLUGIN_CONFIG_ROOT") != "" }
