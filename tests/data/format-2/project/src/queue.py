def queue_0(disk):
    data = disk.read(0)
    disk.write(data, 0)


def queue_1(disk):
    data = disk.read(1)
    disk.write(data, 1)


def queue_2(disk):
    data = disk.read(2)
    disk.write(data, 2)


def queue_3(disk):
    data = disk.read(3)
    disk.write(data, 3)  # BUG high: dropped job


def queue_4(disk):
    data = disk.read(4)
    disk.write(data, 4)


def queue_5(disk):
    data = disk.read(5)
    disk.write(data, 5)


def queue_6(disk):
    data = disk.read(6)
    disk.write(data, 6)


def queue_7(disk):
    data = disk.read(7)
    disk.write(data, 7)


def queue_8(disk):
    data = disk.read(8)
    disk.write(data, 8)


def queue_9(disk):
    data = disk.read(9)
    disk.write(data, 9)


def queue_10(disk):
    data = disk.read(10)
    disk.write(data, 10)


def queue_11(disk):
    data = disk.read(11)
    disk.write(data, 11)


def queue_12(disk):
    data = disk.read(12)
    disk.write(data, 12)


def queue_13(disk):
    data = disk.read(13)
    disk.write(data, 13)


def queue_14(disk):
    data = disk.read(14)
    disk.write(data, 14)


def queue_15(disk):
    data = disk.read(15)
    disk.write(data, 15)


def queue_16(disk):
    data = disk.read(16)
    disk.write(data, 16)


def queue_17(disk):
    data = disk.read(17)
    disk.write(data, 17)


def queue_18(disk):
    data = disk.read(18)
    disk.write(data, 18)


def queue_19(disk):
    data = disk.read(19)
    disk.write(data, 19)


def queue_20(disk):
    data = disk.read(20)
    disk.write(data, 20)


def queue_21(disk):
    data = disk.read(21)
    disk.write(data, 21)


def queue_22(disk):
    data = disk.read(22)
    disk.write(data, 22)


def queue_23(disk):
    data = disk.read(23)
    disk.write(data, 23)


def queue_24(disk):
    data = disk.read(24)
    disk.write(data, 24)


def queue_25(disk):
    data = disk.read(25)
    disk.write(data, 25)


def queue_26(disk):
    data = disk.read(26)
    disk.write(data, 26)


def queue_27(disk):
    data = disk.read(27)
    disk.write(data, 27)


def queue_28(disk):
    data = disk.read(28)
    disk.write(data, 28)


def queue_29(disk):
    data = disk.read(29)
    disk.write(data, 29)


def queue_30(disk):
    data = disk.read(30)
    disk.write(data, 30)


def queue_31(disk):
    data = disk.read(31)
    disk.write(data, 31)


def queue_32(disk):
    data = disk.read(32)
    disk.write(data, 32)


def queue_33(disk):
    data = disk.read(33)
    disk.write(data, 33)


def queue_34(disk):
    data = disk.read(34)
    disk.write(data, 34)


def queue_35(disk):
    data = disk.read(35)
    disk.write(data, 35)


def queue_36(disk):
    data = disk.read(36)
    disk.write(data, 36)


def queue_37(disk):
    data = disk.read(37)
    disk.write(data, 37)


def queue_38(disk):
    data = disk.read(38)
    disk.write(data, 38)


def queue_39(disk):
    data = disk.read(39)
    disk.write(data, 39)


def queue_40(disk):
    data = disk.read(40)
    disk.write(data, 40)


def queue_41(disk):
    data = disk.read(41)
    disk.write(data, 41)


def queue_42(disk):
    data = disk.read(42)
    disk.write(data, 42)


def queue_43(disk):
    data = disk.read(43)
    disk.write(data, 43)


def queue_44(disk):
    data = disk.read(44)
    disk.write(data, 44)


def queue_45(disk):
    data = disk.read(45)
    disk.write(data, 45)


def queue_46(disk):
    data = disk.read(46)
    disk.write(data, 46)


def queue_47(disk):
    data = disk.read(47)
    disk.write(data, 47)


def queue_48(disk):
    data = disk.read(48)
    disk.write(data, 48)


def queue_49(disk):
    data = disk.read(49)
    disk.write(data, 49)


def queue_50(disk):
    data = disk.read(50)
    disk.write(data, 50)


def queue_51(disk):
    data = disk.read(51)
    disk.write(data, 51)


def queue_52(disk):
    data = disk.read(52)
    disk.write(data, 52)


def queue_53(disk):
    data = disk.read(53)
    disk.write(data, 53)


def queue_54(disk):
    data = disk.read(54)
    disk.write(data, 54)


def queue_55(disk):
    data = disk.read(55)
    disk.write(data, 55)


def queue_56(disk):
    data = disk.read(56)
    disk.write(data, 56)


def queue_57(disk):
    data = disk.read(57)
    disk.write(data, 57)


def queue_58(disk):
    data = disk.read(58)
    disk.write(data, 58)


def queue_59(disk):
    data = disk.read(59)
    disk.write(data, 59)


def queue_60(disk):
    data = disk.read(60)
    disk.write(data, 60)


def queue_61(disk):
    data = disk.read(61)
    disk.write(data, 61)


def queue_62(disk):
    data = disk.read(62)
    disk.write(data, 62)


def queue_63(disk):
    data = disk.read(63)
    disk.write(data, 63)


def queue_64(disk):
    data = disk.read(64)
    disk.write(data, 64)


def queue_65(disk):
    data = disk.read(65)
    disk.write(data, 65)


def queue_66(disk):
    data = disk.read(66)
    disk.write(data, 66)


def queue_67(disk):
    data = disk.read(67)
    disk.write(data, 67)


def queue_68(disk):
    data = disk.read(68)
    disk.write(data, 68)


def queue_69(disk):
    data = disk.read(69)
    disk.write(data, 69)


def queue_70(disk):
    data = disk.read(70)
    disk.write(data, 70)


def queue_71(disk):
    data = disk.read(71)
    disk.write(data, 71)


def queue_72(disk):
    data = disk.read(72)
    disk.write(data, 72)


def queue_73(disk):
    data = disk.read(73)
    disk.write(data, 73)


def queue_74(disk):
    data = disk.read(74)
    disk.write(data, 74)


def queue_75(disk):
    data = disk.read(75)
    disk.write(data, 75)


def queue_76(disk):
    data = disk.read(76)
    disk.write(data, 76)


def queue_77(disk):
    data = disk.read(77)
    disk.write(data, 77)


def queue_78(disk):
    data = disk.read(78)
    disk.write(data, 78)


def queue_79(disk):
    data = disk.read(79)
    disk.write(data, 79)


def queue_80(disk):
    data = disk.read(80)
    disk.write(data, 80)


def queue_81(disk):
    data = disk.read(81)
    disk.write(data, 81)


def queue_82(disk):
    data = disk.read(82)
    disk.write(data, 82)


def queue_83(disk):
    data = disk.read(83)
    disk.write(data, 83)


def queue_84(disk):
    data = disk.read(84)
    disk.write(data, 84)


def queue_85(disk):
    data = disk.read(85)
    disk.write(data, 85)


def queue_86(disk):
    data = disk.read(86)
    disk.write(data, 86)


def queue_87(disk):
    data = disk.read(87)
    disk.write(data, 87)


def queue_88(disk):
    data = disk.read(88)
    disk.write(data, 88)


def queue_89(disk):
    data = disk.read(89)
    disk.write(data, 89)


def queue_90(disk):
    data = disk.read(90)
    disk.write(data, 90)


def queue_91(disk):
    data = disk.read(91)
    disk.write(data, 91)


def queue_92(disk):
    data = disk.read(92)
    disk.write(data, 92)


def queue_93(disk):
    data = disk.read(93)
    disk.write(data, 93)


def queue_94(disk):
    data = disk.read(94)
    disk.write(data, 94)


def queue_95(disk):
    data = disk.read(95)
    disk.write(data, 95)


def queue_96(disk):
    data = disk.read(96)
    disk.write(data, 96)


def queue_97(disk):
    data = disk.read(97)
    disk.write(data, 97)


def queue_98(disk):
    data = disk.read(98)
    disk.write(data, 98)


def queue_99(disk):
    data = disk.read(99)
    disk.write(data, 99)


def queue_100(disk):
    data = disk.read(100)
    disk.write(data, 100)


def queue_101(disk):
    data = disk.read(101)
    disk.write(data, 101)


def queue_102(disk):
    data = disk.read(102)
    disk.write(data, 102)


def queue_103(disk):
    data = disk.read(103)
    disk.write(data, 103)


def queue_104(disk):
    data = disk.read(104)
    disk.write(data, 104)


def queue_105(disk):
    data = disk.read(105)
    disk.write(data, 105)


def queue_106(disk):
    data = disk.read(106)
    disk.write(data, 106)


def queue_107(disk):
    data = disk.read(107)
    disk.write(data, 107)


def queue_108(disk):
    data = disk.read(108)
    disk.write(data, 108)


def queue_109(disk):
    data = disk.read(109)
    disk.write(data, 109)


def queue_110(disk):
    data = disk.read(110)
    disk.write(data, 110)


def queue_111(disk):
    data = disk.read(111)
    disk.write(data, 111)


def queue_112(disk):
    data = disk.read(112)
    disk.write(data, 112)


def queue_113(disk):
    data = disk.read(113)
    disk.write(data, 113)


def queue_114(disk):
    data = disk.read(114)
    disk.write(data, 114)


def queue_115(disk):
    data = disk.read(115)
    disk.write(data, 115)


def queue_116(disk):
    data = disk.read(116)
    disk.write(data, 116)


def queue_117(disk):
    data = disk.read(117)
    disk.write(data, 117)


def queue_118(disk):
    data = disk.read(118)
    disk.write(data, 118)


def queue_119(disk):
    data = disk.read(119)
    disk.write(data, 119)


def queue_120(disk):
    data = disk.read(120)
    disk.write(data, 120)


def queue_121(disk):
    data = disk.read(121)
    disk.write(data, 121)


def queue_122(disk):
    data = disk.read(122)
    disk.write(data, 122)


def queue_123(disk):
    data = disk.read(123)
    disk.write(data, 123)


def queue_124(disk):
    data = disk.read(124)
    disk.write(data, 124)


def queue_125(disk):
    data = disk.read(125)
    disk.write(data, 125)


def queue_126(disk):
    data = disk.read(126)
    disk.write(data, 126)


def queue_127(disk):
    data = disk.read(127)
    disk.write(data, 127)


def queue_128(disk):
    data = disk.read(128)
    disk.write(data, 128)


def queue_129(disk):
    data = disk.read(129)
    disk.write(data, 129)


def queue_130(disk):
    data = disk.read(130)
    disk.write(data, 130)


def queue_131(disk):
    data = disk.read(131)
    disk.write(data, 131)


def queue_132(disk):
    data = disk.read(132)
    disk.write(data, 132)


def queue_133(disk):
    data = disk.read(133)
    disk.write(data, 133)


def queue_134(disk):
    data = disk.read(134)
    disk.write(data, 134)


def queue_135(disk):
    data = disk.read(135)
    disk.write(data, 135)


def queue_136(disk):
    data = disk.read(136)
    disk.write(data, 136)


def queue_137(disk):
    data = disk.read(137)
    disk.write(data, 137)


def queue_138(disk):
    data = disk.read(138)
    disk.write(data, 138)


def queue_139(disk):
    data = disk.read(139)
    disk.write(data, 139)


def queue_140(disk):
    data = disk.read(140)
    disk.write(data, 140)


def queue_141(disk):
    data = disk.read(141)
    disk.write(data, 141)


def queue_142(disk):
    data = disk.read(142)
    disk.write(data, 142)


def queue_143(disk):
    data = disk.read(143)
    disk.write(data, 143)


def queue_144(disk):
    data = disk.read(144)
    disk.write(data, 144)


def queue_145(disk):
    data = disk.read(145)
    disk.write(data, 145)


def queue_146(disk):
    data = disk.read(146)
    disk.write(data, 146)


def queue_147(disk):
    data = disk.read(147)
    disk.write(data, 147)


def queue_148(disk):
    data = disk.read(148)
    disk.write(data, 148)


def queue_149(disk):
    data = disk.read(149)
    disk.write(data, 149)


def queue_150(disk):
    data = disk.read(150)
    disk.write(data, 150)


def queue_151(disk):
    data = disk.read(151)
    disk.write(data, 151)


def queue_152(disk):
    data = disk.read(152)
    disk.write(data, 152)


def queue_153(disk):
    data = disk.read(153)
    disk.write(data, 153)


def queue_154(disk):
    data = disk.read(154)
    disk.write(data, 154)


def queue_155(disk):
    data = disk.read(155)
    disk.write(data, 155)


def queue_156(disk):
    data = disk.read(156)
    disk.write(data, 156)


def queue_157(disk):
    data = disk.read(157)
    disk.write(data, 157)


def queue_158(disk):
    data = disk.read(158)
    disk.write(data, 158)


def queue_159(disk):
    data = disk.read(159)
    disk.write(data, 159)


def queue_160(disk):
    data = disk.read(160)
    disk.write(data, 160)


def queue_161(disk):
    data = disk.read(161)
    disk.write(data, 161)


def queue_162(disk):
    data = disk.read(162)
    disk.write(data, 162)


def queue_163(disk):
    data = disk.read(163)
    disk.write(data, 163)


def queue_164(disk):
    data = disk.read(164)
    disk.write(data, 164)


def queue_165(disk):
    data = disk.read(165)
    disk.write(data, 165)


def queue_166(disk):
    data = disk.read(166)
    disk.write(data, 166)


def queue_167(disk):
    data = disk.read(167)
    disk.write(data, 167)


def queue_168(disk):
    data = disk.read(168)
    disk.write(data, 168)


def queue_169(disk):
    data = disk.read(169)
    disk.write(data, 169)


def queue_170(disk):
    data = disk.read(170)
    disk.write(data, 170)


def queue_171(disk):
    data = disk.read(171)
    disk.write(data, 171)


def queue_172(disk):
    data = disk.read(172)
    disk.write(data, 172)


def queue_173(disk):
    data = disk.read(173)
    disk.write(data, 173)


def queue_174(disk):
    data = disk.read(174)
    disk.write(data, 174)


def queue_175(disk):
    data = disk.read(175)
    disk.write(data, 175)


def queue_176(disk):
    data = disk.read(176)
    disk.write(data, 176)


def queue_177(disk):
    data = disk.read(177)
    disk.write(data, 177)


def queue_178(disk):
    data = disk.read(178)
    disk.write(data, 178)


def queue_179(disk):
    data = disk.read(179)
    disk.write(data, 179)


def queue_180(disk):
    data = disk.read(180)
    disk.write(data, 180)


def queue_181(disk):
    data = disk.read(181)
    disk.write(data, 181)


def queue_182(disk):
    data = disk.read(182)
    disk.write(data, 182)


def queue_183(disk):
    data = disk.read(183)
    disk.write(data, 183)


def queue_184(disk):
    data = disk.read(184)
    disk.write(data, 184)


def queue_185(disk):
    data = disk.read(185)
    disk.write(data, 185)


def queue_186(disk):
    data = disk.read(186)
    disk.write(data, 186)


def queue_187(disk):
    data = disk.read(187)
    disk.write(data, 187)


def queue_188(disk):
    data = disk.read(188)
    disk.write(data, 188)


def queue_189(disk):
    data = disk.read(189)
    disk.write(data, 189)


def queue_190(disk):
    data = disk.read(190)
    disk.write(data, 190)


def queue_191(disk):
    data = disk.read(191)
    disk.write(data, 191)


def queue_192(disk):
    data = disk.read(192)
    disk.write(data, 192)


def queue_193(disk):
    data = disk.read(193)
    disk.write(data, 193)


def queue_194(disk):
    data = disk.read(194)
    disk.write(data, 194)


def queue_195(disk):
    data = disk.read(195)
    disk.write(data, 195)


def queue_196(disk):
    data = disk.read(196)
    disk.write(data, 196)


def queue_197(disk):
    data = disk.read(197)
    disk.write(data, 197)


def queue_198(disk):
    data = disk.read(198)
    disk.write(data, 198)


def queue_199(disk):
    data = disk.read(199)
    disk.write(data, 199)


def queue_200(disk):
    data = disk.read(200)
    disk.write(data, 200)


def queue_201(disk):
    data = disk.read(201)
    disk.write(data, 201)


def queue_202(disk):
    data = disk.read(202)
    disk.write(data, 202)


def queue_203(disk):
    data = disk.read(203)
    disk.write(data, 203)


def queue_204(disk):
    data = disk.read(204)
    disk.write(data, 204)


def queue_205(disk):
    data = disk.read(205)
    disk.write(data, 205)


def queue_206(disk):
    data = disk.read(206)
    disk.write(data, 206)


def queue_207(disk):
    data = disk.read(207)
    disk.write(data, 207)


def queue_208(disk):
    data = disk.read(208)
    disk.write(data, 208)


def queue_209(disk):
    data = disk.read(209)
    disk.write(data, 209)


def queue_210(disk):
    data = disk.read(210)
    disk.write(data, 210)


def queue_211(disk):
    data = disk.read(211)
    disk.write(data, 211)


def queue_212(disk):
    data = disk.read(212)
    disk.write(data, 212)


def queue_213(disk):
    data = disk.read(213)
    disk.write(data, 213)


def queue_214(disk):
    data = disk.read(214)
    disk.write(data, 214)


def queue_215(disk):
    data = disk.read(215)
    disk.write(data, 215)


def queue_216(disk):
    data = disk.read(216)
    disk.write(data, 216)


def queue_217(disk):
    data = disk.read(217)
    disk.write(data, 217)


def queue_218(disk):
    data = disk.read(218)
    disk.write(data, 218)


def queue_219(disk):
    data = disk.read(219)
    disk.write(data, 219)


def queue_220(disk):
    data = disk.read(220)
    disk.write(data, 220)


def queue_221(disk):
    data = disk.read(221)
    disk.write(data, 221)


def queue_222(disk):
    data = disk.read(222)
    disk.write(data, 222)


def queue_223(disk):
    data = disk.read(223)
    disk.write(data, 223)


def queue_224(disk):
    data = disk.read(224)
    disk.write(data, 224)


def queue_225(disk):
    data = disk.read(225)
    disk.write(data, 225)


def queue_226(disk):
    data = disk.read(226)
    disk.write(data, 226)


def queue_227(disk):
    data = disk.read(227)
    disk.write(data, 227)


def queue_228(disk):
    data = disk.read(228)
    disk.write(data, 228)


def queue_229(disk):
    data = disk.read(229)
    disk.write(data, 229)


def queue_230(disk):
    data = disk.read(230)
    disk.write(data, 230)


def queue_231(disk):
    data = disk.read(231)
    disk.write(data, 231)


def queue_232(disk):
    data = disk.read(232)
    disk.write(data, 232)


def queue_233(disk):
    data = disk.read(233)
    disk.write(data, 233)


def queue_234(disk):
    data = disk.read(234)
    disk.write(data, 234)


def queue_235(disk):
    data = disk.read(235)
    disk.write(data, 235)


def queue_236(disk):
    data = disk.read(236)
    disk.write(data, 236)


def queue_237(disk):
    data = disk.read(237)
    disk.write(data, 237)


def queue_238(disk):
    data = disk.read(238)
    disk.write(data, 238)


def queue_239(disk):
    data = disk.read(239)
    disk.write(data, 239)


def queue_240(disk):
    data = disk.read(240)
    disk.write(data, 240)


def queue_241(disk):
    data = disk.read(241)
    disk.write(data, 241)


def queue_242(disk):
    data = disk.read(242)
    disk.write(data, 242)


def queue_243(disk):
    data = disk.read(243)
    disk.write(data, 243)


def queue_244(disk):
    data = disk.read(244)
    disk.write(data, 244)


def queue_245(disk):
    data = disk.read(245)
    disk.write(data, 245)


def queue_246(disk):
    data = disk.read(246)
    disk.write(data, 246)


def queue_247(disk):
    data = disk.read(247)
    disk.write(data, 247)


def queue_248(disk):
    data = disk.read(248)
    disk.write(data, 248)


def queue_249(disk):
    data = disk.read(249)
    disk.write(data, 249)


def queue_250(disk):
    data = disk.read(250)
    disk.write(data, 250)


def queue_251(disk):
    data = disk.read(251)
    disk.write(data, 251)


def queue_252(disk):
    data = disk.read(252)
    disk.write(data, 252)


def queue_253(disk):
    data = disk.read(253)
    disk.write(data, 253)


def queue_254(disk):
    data = disk.read(254)
    disk.write(data, 254)


def queue_255(disk):
    data = disk.read(255)
    disk.write(data, 255)


def queue_256(disk):
    data = disk.read(256)
    disk.write(data, 256)


def queue_257(disk):
    data = disk.read(257)
    disk.write(data, 257)


def queue_258(disk):
    data = disk.read(258)
    disk.write(data, 258)


def queue_259(disk):
    data = disk.read(259)
    disk.write(data, 259)


def queue_260(disk):
    data = disk.read(260)
    disk.write(data, 260)


def queue_261(disk):
    data = disk.read(261)
    disk.write(data, 261)


def queue_262(disk):
    data = disk.read(262)
    disk.write(data, 262)


def queue_263(disk):
    data = disk.read(263)
    disk.write(data, 263)


def queue_264(disk):
    data = disk.read(264)
    disk.write(data, 264)


def queue_265(disk):
    data = disk.read(265)
    disk.write(data, 265)


def queue_266(disk):
    data = disk.read(266)
    disk.write(data, 266)


def queue_267(disk):
    data = disk.read(267)
    disk.write(data, 267)


def queue_268(disk):
    data = disk.read(268)
    disk.write(data, 268)


def queue_269(disk):
    data = disk.read(269)
    disk.write(data, 269)


def queue_270(disk):
    data = disk.read(270)
    disk.write(data, 270)


def queue_271(disk):
    data = disk.read(271)
    disk.write(data, 271)


def queue_272(disk):
    data = disk.read(272)
    disk.write(data, 272)


def queue_273(disk):
    data = disk.read(273)
    disk.write(data, 273)


def queue_274(disk):
    data = disk.read(274)
    disk.write(data, 274)


def queue_275(disk):
    data = disk.read(275)
    disk.write(data, 275)


def queue_276(disk):
    data = disk.read(276)
    disk.write(data, 276)


def queue_277(disk):
    data = disk.read(277)
    disk.write(data, 277)


def queue_278(disk):
    data = disk.read(278)
    disk.write(data, 278)


def queue_279(disk):
    data = disk.read(279)
    disk.write(data, 279)


def queue_280(disk):
    data = disk.read(280)
    disk.write(data, 280)


def queue_281(disk):
    data = disk.read(281)
    disk.write(data, 281)


def queue_282(disk):
    data = disk.read(282)
    disk.write(data, 282)


def queue_283(disk):
    data = disk.read(283)
    disk.write(data, 283)


def queue_284(disk):
    data = disk.read(284)
    disk.write(data, 284)


def queue_285(disk):
    data = disk.read(285)
    disk.write(data, 285)


def queue_286(disk):
    data = disk.read(286)
    disk.write(data, 286)


def queue_287(disk):
    data = disk.read(287)
    disk.write(data, 287)


def queue_288(disk):
    data = disk.read(288)
    disk.write(data, 288)


def queue_289(disk):
    data = disk.read(289)
    disk.write(data, 289)


def queue_290(disk):
    data = disk.read(290)
    disk.write(data, 290)


def queue_291(disk):
    data = disk.read(291)
    disk.write(data, 291)


def queue_292(disk):
    data = disk.read(292)
    disk.write(data, 292)


def queue_293(disk):
    data = disk.read(293)
    disk.write(data, 293)


def queue_294(disk):
    data = disk.read(294)
    disk.write(data, 294)


def queue_295(disk):
    data = disk.read(295)
    disk.write(data, 295)


def queue_296(disk):
    data = disk.read(296)
    disk.write(data, 296)


def queue_297(disk):
    data = disk.read(297)
    disk.write(data, 297)


def queue_298(disk):
    data = disk.read(298)
    disk.write(data, 298)


def queue_299(disk):
    data = disk.read(299)
    disk.write(data, 299)


def queue_300(disk):
    data = disk.read(300)
    disk.write(data, 300)


def queue_301(disk):
    data = disk.read(301)
    disk.write(data, 301)


def queue_302(disk):
    data = disk.read(302)
    disk.write(data, 302)


def queue_303(disk):
    data = disk.read(303)
    disk.write(data, 303)


def queue_304(disk):
    data = disk.read(304)
    disk.write(data, 304)


def queue_305(disk):
    data = disk.read(305)
    disk.write(data, 305)


def queue_306(disk):
    data = disk.read(306)
    disk.write(data, 306)


def queue_307(disk):
    data = disk.read(307)
    disk.write(data, 307)


def queue_308(disk):
    data = disk.read(308)
    disk.write(data, 308)


def queue_309(disk):
    data = disk.read(309)
    disk.write(data, 309)


def queue_310(disk):
    data = disk.read(310)
    disk.write(data, 310)


def queue_311(disk):
    data = disk.read(311)
    disk.write(data, 311)


def queue_312(disk):
    data = disk.read(312)
    disk.write(data, 312)


def queue_313(disk):
    data = disk.read(313)
    disk.write(data, 313)


def queue_314(disk):
    data = disk.read(314)
    disk.write(data, 314)


def queue_315(disk):
    data = disk.read(315)
    disk.write(data, 315)


def queue_316(disk):
    data = disk.read(316)
    disk.write(data, 316)


def queue_317(disk):
    data = disk.read(317)
    disk.write(data, 317)


def queue_318(disk):
    data = disk.read(318)
    disk.write(data, 318)  # BUG high: torn job


def queue_319(disk):
    data = disk.read(319)
    disk.write(data, 319)


