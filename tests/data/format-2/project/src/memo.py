def cache_0(disk):
    data = disk.read(0)
    disk.write(data, 0)


def cache_1(disk):
    data = disk.read(1)
    disk.write(data, 1)


def cache_2(disk):
    data = disk.read(2)
    disk.write(data, 2)  # BUG high: stale entry


def cache_3(disk):
    data = disk.read(3)
    disk.write(data, 3)


def cache_4(disk):
    data = disk.read(4)
    disk.write(data, 4)


def cache_5(disk):
    data = disk.read(5)
    disk.write(data, 5)


