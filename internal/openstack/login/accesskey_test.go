package login

import (
	"bytes"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

// The key, the request and the signature are the worked example of Huawei Cloud's signing guide, which the tests of
// its Java SDK repeat. Open Telekom Cloud's gateway has the same scheme. The request is never sent.
func TestSignatureOfThePublishedExample(t *testing.T) {
	r, err := http.NewRequest(http.MethodGet, "https://service.region.example.com/v1/77b6a44cba5143ab91d13ab9a8ff44fd/vpcs"+
		"?marker=13551d6b-755d-4757-b956-536f674975c0&limit=2", nil)
	if err != nil {
		t.Fatal(err)
	}
	r.Header.Set("Content-Type", "application/json")
	key := accessKey{id: "QTWAOYTTINDUT2QVKYUC", secret: "MFyfvK41ba2giqM7Uio6PznpdUKGpownRZlmVmHc"}
	if err := key.sign(r, time.Date(2019, 11, 15, 3, 36, 55, 0, time.UTC)); err != nil {
		t.Fatal(err)
	}
	const want = "SDK-HMAC-SHA256 Access=QTWAOYTTINDUT2QVKYUC, SignedHeaders=content-type;host;x-sdk-date, " +
		"Signature=7be6668032f70418fcc22abc52071e57aff61b84a1d2381bb430d6870f4f6ebe"
	if got := r.Header.Get("Authorization"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAccessKeyHandsOnTheCloudsCA(t *testing.T) {
	iam := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"catalog": []}`)
	}))
	defer iam.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: iam.Certificate().Raw})
	s := connect(t, resolve(t, request(t, map[string]string{
		"ca.pem":      string(ca),
		"clouds.yaml": "clouds: {otc: {cacert: ~/ca.pem, auth: {auth_url: '" + iam.URL + "', project_id: p, ak: id, sk: secret}}}",
	})))
	if login, err := s.ForCluster(); err != nil || !bytes.Equal(login.CACert, ca) {
		t.Errorf("the cluster would trust %q (%v), want %q", login.CACert, err, ca)
	}
}
