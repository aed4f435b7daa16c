package facts

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Digest stands for the settings that something was made from. Clusters keep it, so it must never change.
func Digest(settings any) string {
	text, err := json.Marshal(settings)
	if err != nil {
		panic(err) // settings are plain data
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:12])
}
