"""Small files in instruments' formats, written from the formats' descriptions."""

import struct

import numpy as np

DM_TYPES = {"i4": 3, "u2": 4, "u4": 5, "f4": 6}


def write_dm(path, pixels, steps, version=3):
    """A Gatan file with a thumbnail and uint16 ``pixels``. ``steps`` are (size, unit), from x on."""
    long = ">Q" if version == 4 else ">I"

    def numbers(*values):
        return b"".join(struct.pack(long, value) for value in values)

    def body(value):
        if isinstance(value, dict | list):
            items = value.items() if isinstance(value, dict) else [("", each) for each in value]
            return b"\0\0" + numbers(len(value)) + b"".join(tag(*item) for item in items)
        if isinstance(value, tuple):
            return b"%%%%" + numbers(7, 15, 0, 2, 0, 6, 0, 6) + struct.pack("<ff", *value)
        kind = DM_TYPES[value.dtype.str[1:]]
        return (
            b"%%%%" + (numbers(3, 20, kind, value.size) if value.ndim else numbers(1, kind)) + value.tobytes()
        )

    def tag(name, value):
        content = body(value)
        start = struct.pack(">BH", 20 if isinstance(value, dict | list) else 21, len(name)) + name.encode()
        return start + (numbers(len(content)) if version == 4 else b"") + content

    def image(values, kind, steps):
        axes = [
            {"Scale": np.float32(size), "Units": np.array([*map(ord, unit)], "u2")} for size, unit in steps
        ]
        fields = {"Data": values, "DataType": np.uint32(kind), "Dimensions": [*np.uint32(values.shape[::-1])]}
        return {"ImageData": {"Calibrations": {"Dimension": axes}, **fields}}

    images = [image(np.zeros((2, 2), "i4"), 23, []), image(pixels, 10, steps)]
    root = body({"Position": (1, 2), "ImageList": images, "Thumbnails": [{"ImageIndex": np.uint32(0)}]})
    path.write_bytes(struct.pack(">I", version) + numbers(len(root)) + struct.pack(">I", 1) + root)


def write_lif(path, pixels, names, metres):
    """A Leica file with one uint8 image of (depths, channels, height, width), and steps along x, y and z."""
    depth, _, height, width = pixels.shape
    channels = "".join(
        f'<ChannelDescription DataType="0" ChannelTag="0" Resolution="8" NameOfMeasuredQuantity="" Min="0"'
        f' Max="255" Unit="" LUTName="Red" IsLUTInverted="0" BytesInc="{at * width * height}" BitInc="0">'
        f"<ChannelProperty><Key>DyeName</Key><Value>Leica/{name}</Value></ChannelProperty></ChannelDescription>"
        for at, name in enumerate(names)
    )
    axes = zip((1, 2, 3), (width, height, depth), metres, (1, width, pixels[0].size), strict=True)
    dimensions = "".join(
        f'<DimensionDescription DimID="{axis}" NumberOfElements="{count}" Origin="0"'
        f' Length="{step * (count - 1)}" Unit="m" BitInc="0" BytesInc="{stride}"/>'
        for axis, count, step, stride in axes
    )
    text = (
        '<LMSDataContainerHeader Version="2"><Element Name="file"><Data><Experiment/></Data><Children>'
        f'<Element Name="cells"><Data><Image><ImageDescription><Channels>{channels}</Channels>'
        f"<Dimensions>{dimensions}</Dimensions></ImageDescription></Image></Data>"
        f'<Memory Size="{pixels.size}" MemoryBlockID="M1"/></Element></Children></Element>'
        "</LMSDataContainerHeader>"
    )
    header = struct.pack("<IIBI", 0x70, 2 * len(text) + 5, 0x2A, len(text)) + text.encode("utf-16-le")
    block = struct.pack("<IIBQBI", 0x70, 18, 0x2A, pixels.size, 0x2A, 2) + "M1".encode("utf-16-le")
    path.write_bytes(header + block + pixels.tobytes())


def write_dicom(path, pixels, photometric="MONOCHROME2", **fields):
    import pydicom

    file = pydicom.Dataset()
    file.set_pixel_data(pixels, photometric, 8 * pixels.itemsize)
    file.update({"SOPClassUID": pydicom.uid.SecondaryCaptureImageStorage, **fields})
    file.save_as(path, enforce_file_format=True)
