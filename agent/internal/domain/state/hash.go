package state

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Encode returns the JSON of a value that is known to have some.
func Encode(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // every value here was decoded from JSON, or is made of strings
	}
	return encoded
}

// SameJSON reports whether two values have the same JSON.
func SameJSON(a, b any) bool { return bytes.Equal(Encode(a), Encode(b)) }

// HashJSON returns the SHA-256 of a value's JSON.
func HashJSON(value any) string {
	sum := sha256.Sum256(Encode(value))
	return hex.EncodeToString(sum[:])
}

// KeyedHash returns a short HMAC of a value's JSON.
func KeyedHash(key string, value any) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write(Encode(value))
	return hex.EncodeToString(mac.Sum(nil)[:8])
}
