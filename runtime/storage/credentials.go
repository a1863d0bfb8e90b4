package storage

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"

	"duckflow/runtime/flow"
	"duckflow/runtime/storage/safefile"
)

// generatedKey is where Node-RED keeps the secret that it makes when none is set.
const generatedKey = "_credentialSecret"

var errWrongKey = errors.New("it cannot be decrypted: either credentialSecret is not the one it was saved with, or it was altered")

// KeyType says how credentials are encrypted: "user", "system" or "disabled".
func (d *UserDir) KeyType() string {
	switch d.secret.(type) {
	case string:
		return "user"
	case bool:
		return "disabled"
	}
	return "system"
}

func (d *UserDir) generatedSecret() (string, error) {
	var config map[string]any
	err := d.ReadConfig("runtime", &config)
	secret, _ := config[generatedKey].(string)
	return secret, err
}

// ReadCredentials decrypts the credentials file, if there is one.
func (d *UserDir) ReadCredentials() (credentials flow.Credentials, err error) {
	// A damaged key file must not be taken for a damaged credentials file.
	if _, err := d.generatedSecret(); err != nil {
		return nil, err
	}
	err = d.read(d.CredentialsFile, func(text []byte) (err error) {
		credentials, err = d.Unseal(text)
		return err
	})
	return credentials, err
}

// Unseal reads the text of a credentials file, encrypted or not.
func (d *UserDir) Unseal(text []byte) (credentials flow.Credentials, err error) {
	var sealed struct {
		Encrypted string `json:"$"`
	}
	if decode(text, &sealed) != nil || sealed.Encrypted == "" {
		if decode(text, &credentials) != nil {
			return nil, errors.New("it is not a JSON object of credentials") // The parser's error would quote it.
		}
		return credentials, nil
	}
	chosen, _ := d.secret.(string)
	generated, err := d.generatedSecret()
	for _, secret := range []string{chosen, generated} {
		if json.Unmarshal(decrypt(secret, sealed.Encrypted), &credentials) == nil {
			return credentials, nil
		}
	}
	return nil, errors.Join(errWrongKey, err)
}

// WriteCredentials encrypts and saves all credentials.
func (d *UserDir) WriteCredentials(credentials flow.Credentials) error {
	generated, err := d.generatedSecret()
	if err != nil {
		return err
	}
	text := Compact(credentials)
	switch secret := d.secret.(type) {
	case string:
		text = encrypt(secret, text)
	case nil:
		if generated == "" {
			generated = hex.EncodeToString(random(32))
			if err := d.UpdateConfig("runtime", func(config map[string]any) { config[generatedKey] = generated }); err != nil {
				return err
			}
		}
		text = encrypt(generated, text)
	}
	if err := d.write(safefile.File{Path: d.CredentialsFile, Mode: 0o600}, text); err != nil {
		return err
	}
	// While a generated secret exists, Node-RED decrypts with it and no other.
	if generated != "" && d.secret != nil && !d.settings.EditorTheme.Projects.Enabled {
		return d.UpdateConfig("runtime", func(config map[string]any) { delete(config, generatedKey) })
	}
	return nil
}

func random(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return data
}

// crypt is AES-256-CTR under the secret's SHA-256, which is its own inverse.
func crypt(secret string, iv, data []byte) []byte {
	key := sha256.Sum256([]byte(secret))
	block, _ := aes.NewCipher(key[:])
	result := make([]byte, len(data))
	cipher.NewCTR(block, iv).XORKeyStream(result, data)
	return result
}

func encrypt(secret string, plain []byte) []byte {
	iv := random(aes.BlockSize)
	return Compact(map[string]string{"$": hex.EncodeToString(iv) + base64.StdEncoding.EncodeToString(crypt(secret, iv, plain))})
}

func decrypt(secret, encrypted string) []byte {
	split := min(2*aes.BlockSize, len(encrypted))
	iv, _ := hex.DecodeString(encrypted[:split])
	data, err := base64.StdEncoding.DecodeString(encrypted[split:])
	if err != nil || len(iv) != aes.BlockSize {
		return nil
	}
	return crypt(secret, iv, data)
}
