package modbus

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/simonvetter/modbus"

	"duckflow/nodes/link"
	"duckflow/runtime/message"
)

// The function codes.
const (
	readCoils      = 1
	readInputs     = 2
	readHolding    = 3
	readInputWords = 4
	writeCoil      = 5
	writeRegister  = 6
	writeCoils     = 15
	writeRegisters = 16
)

// operation is one Modbus request, in a form that any goroutine may use.
type operation struct {
	unit              uint8
	function          int
	address, quantity uint16
	bits              []bool
	words             []uint16
}

func (o *operation) reads() bool { return o.function <= readInputWords }

// maxQuantity is the most that the protocol allows, or 0 for an unknown function.
func maxQuantity(function int) int {
	switch function {
	case readCoils, readInputs:
		return 2000
	case readHolding, readInputWords:
		return 125
	case writeCoil, writeRegister:
		return 1
	case writeCoils:
		return 1968
	case writeRegisters:
		return 123
	}
	return 0
}

// newOperation checks the fc, address, quantity and value of a request.
func newOperation(request *message.Object) (*operation, error) {
	o := &operation{quantity: 1}
	o.function, _ = link.Whole(message.Get(request, "fc"), 1, writeRegisters)
	most := maxQuantity(o.function)
	if most == 0 {
		return nil, errors.New("Function Code Unknown")
	}
	address, ok := link.Whole(message.Get(request, "address"), 0, math.MaxUint16)
	if !ok {
		return nil, fmt.Errorf("Modbus address out of range: %s", message.Get(request, "address"))
	}
	if o.address = uint16(address); most > 1 {
		quantity, ok := link.Whole(message.Get(request, "quantity"), 1, min(most, math.MaxUint16+1-address))
		if !ok {
			return nil, fmt.Errorf("Modbus quantity out of range for FC%d: %s", o.function, message.Get(request, "quantity"))
		}
		o.quantity = uint16(quantity)
	}
	if o.reads() {
		return o, nil
	}
	return o, o.setValues(message.Get(request, "value"))
}

func (o *operation) setValues(value message.Value) error {
	values := []message.Value{value}
	raw, isBuffer := message.AsBytes(value)
	if array, ok := message.AsArray(value); ok {
		values = message.Items(array)
	} else if isBuffer && o.function == writeRegisters && len(raw)%2 == 0 && (len(raw) == int(o.quantity) || len(raw) == 2*int(o.quantity)) {
		for o.quantity = uint16(len(raw) / 2); len(raw) > 0; raw = raw[2:] {
			o.words = append(o.words, binary.BigEndian.Uint16(raw))
		}
		return nil
	}
	if len(values) != int(o.quantity) {
		return fmt.Errorf("the quantity is %d, but the payload has %d values", o.quantity, len(values))
	}
	for _, v := range values {
		if o.function == writeCoil || o.function == writeCoils {
			if message.TypeOf(v) == "object" && !message.IsNullish(v) {
				return errors.New("a coil takes true or false, not an object")
			}
			o.bits = append(o.bits, v.ToBoolean() && v.String() != "0" && v.String() != "false")
		} else if word, ok := link.Whole(v, 0, math.MaxUint16); ok {
			o.words = append(o.words, uint16(word))
		} else {
			return fmt.Errorf("a register takes a number from 0 to 65535, not %s", v)
		}
	}
	return nil
}

// run performs o, and keeps what it read.
func (o *operation) run(c *modbus.ModbusClient) (err error) {
	_ = c.SetUnitId(o.unit) // never fails
	switch o.function {
	case readCoils:
		o.bits, err = c.ReadCoils(o.address, o.quantity)
	case readInputs:
		o.bits, err = c.ReadDiscreteInputs(o.address, o.quantity)
	case readHolding:
		o.words, err = c.ReadRegisters(o.address, o.quantity, modbus.HOLDING_REGISTER)
	case readInputWords:
		o.words, err = c.ReadRegisters(o.address, o.quantity, modbus.INPUT_REGISTER)
	case writeCoil:
		err = c.WriteCoil(o.address, o.bits[0])
	case writeRegister:
		err = c.WriteRegister(o.address, o.words[0])
	case writeCoils:
		err = c.WriteCoils(o.address, o.bits)
	case writeRegisters:
		err = c.WriteRegisters(o.address, o.words)
	}
	return err
}

// response describes the outcome of o. Bits come in whole bytes, as on the wire.
func (o *operation) response(r *message.Realm) *message.Object {
	address := field{"address", message.Int(int(o.address))}
	switch o.function {
	case writeCoil:
		return object(r, address, field{"state", message.Bool(o.bits[0])})
	case writeRegister:
		return object(r, address, field{"value", message.Int(int(o.words[0]))})
	case writeCoils, writeRegisters:
		return object(r, address, field{"length", message.Int(int(o.quantity))})
	}
	var data []message.Value
	raw := make([]byte, (len(o.bits)+7)/8)
	for i := range 8 * len(raw) {
		on := i < len(o.bits) && o.bits[i]
		if data = append(data, message.Bool(on)); on {
			raw[i/8] |= 1 << (i % 8)
		}
	}
	for _, word := range o.words {
		data, raw = append(data, message.Int(int(word))), binary.BigEndian.AppendUint16(raw, word)
	}
	return object(r, field{"data", r.NewArray(data)}, field{"buffer", r.NewBuffer(raw)})
}

// exception returns the device's refusal that err stands for, or nil. Flows
// match on these texts.
func exception(err error) error {
	for _, known := range []struct {
		err  error
		code int
		text string
	}{
		{modbus.ErrIllegalFunction, 1, "Illegal function (device does not support this read/write function)"},
		{modbus.ErrIllegalDataAddress, 2, "Illegal data address (register not supported by device)"},
		{modbus.ErrIllegalDataValue, 3, "Illegal data value (value cannot be written to this register)"},
		{modbus.ErrServerDeviceFailure, 4, "Slave device failure (device reports internal error)"},
		{modbus.ErrAcknowledge, 5, "Acknowledge (requested data will be available later)"},
		{modbus.ErrServerDeviceBusy, 6, "Slave device busy (retry request again later)"},
		{modbus.ErrMemoryParityError, 8, "Memory parity error (slave device detected a parity error in memory)"},
		{modbus.ErrGWPathUnavailable, 10, "Gateway path unavailable (misconfigured gateway)"},
		{modbus.ErrGWTargetFailedToRespond, 11, "Gateway target device failed to respond (retry request again later)"},
	} {
		if errors.Is(err, known.err) {
			return fmt.Errorf("Modbus exception %d: %s", known.code, known.text)
		}
	}
	return nil
}
