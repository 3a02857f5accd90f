"""Codes for problems with the device that deep models run on."""

from landlang.diagnostics.diagnostic import Code


class DeviceCode(Code):
    NO_SUCH_DEVICE = ("M050", "--device names a device that torch cannot use on this machine.")
