"""A pymodbus device for the tests: device.py tcp|rtu-over-tcp|udp|rtu PORT."""
import sys

from pymodbus import server
from pymodbus.datastore import ModbusSequentialDataBlock as Block
from pymodbus.datastore import ModbusServerContext, ModbusSlaveContext
from pymodbus.framer.rtu_framer import ModbusRtuFramer

kind, port = sys.argv[1:]
unit = ModbusSlaveContext(
    co=Block(0, [False] * 100),
    di=Block(0, [True, False] * 50),
    hr=Block(0, list(range(100))),
    ir=Block(0, list(range(100))),
    zero_mode=True,
)
context = ModbusServerContext(slaves={1: unit}, single=False)

if kind == "rtu":
    server.StartSerialServer(context=context, framer=ModbusRtuFramer, port=port, baudrate=19200)
else:
    start = server.StartUdpServer if kind == "udp" else server.StartTcpServer
    framing = {"framer": ModbusRtuFramer} if kind == "rtu-over-tcp" else {}
    start(context=context, address=("127.0.0.1", int(port)), **framing)
