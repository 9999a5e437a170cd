import os


def store_0(disk):
    data = disk.read(0)
    disk.write(data, 0)


def store_1(disk):
    data = disk.read(1)
    disk.write(data, 1)  # BUG high: accepted risk


def store_2(disk):
    data = disk.read(2)
    disk.write(data, 2)


def store_3(disk):
    data = disk.read(3)
    disk.write(data, 3)


def store_4(disk):
    data = disk.read(4)
    disk.write(data, 4)  # BUG high: imagined loss


def store_5(disk):
    data = disk.read(5)
    disk.write(data, 5)


def store_6(disk):
    data = disk.read(6)
    disk.write(data, 6)


def store_7(disk):
    data = disk.read(7)
    disk.write(data, 7)


def store_8(disk):
    data = disk.read(8)
    disk.write(data, 8)


def store_9(disk):
    data = disk.read(9)
    disk.write(data, 9)  # BUG high: lost write


def store_10(disk):
    data = disk.read(10)
    disk.write(data, 10)


def store_11(disk):
    data = disk.read(11)
    disk.write(data, 11)


