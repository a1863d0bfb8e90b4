package message

import "testing"

func TestOnlyAWireSharesABuffersBytes(t *testing.T) {
	r, data := NewRealm(), []byte{1}
	msg := r.NewMessage()
	Set(msg, "payload", r.NewBuffer(data))
	typed, _ := r.Construct("Uint8Array", Int(1))
	Set(msg, "typed", typed)
	wired, copied := r.CloneForWire(msg), r.CloneMessage(msg)
	data[0] = 2
	SetAt(typed, 0, Int(2))
	first := func(o *Object, key string) int64 { return At(Get(o, key).(*Object), 0).ToInteger() }
	if got := [...]int64{first(wired, "payload"), first(copied, "payload"), first(wired, "typed")}; got != [...]int64{2, 1, 0} {
		t.Errorf("got %v", got)
	}
}
