package state

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

func Encode(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // every value here was decoded from JSON, or is made of strings
	}
	return encoded
}

func SameJSON(a, b any) bool { return bytes.Equal(Encode(a), Encode(b)) }

func HashJSON(value any) string {
	sum := sha256.Sum256(Encode(value))
	return hex.EncodeToString(sum[:])
}

func KeyedHash(key string, value any) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write(Encode(value))
	return hex.EncodeToString(mac.Sum(nil)[:8])
}
