package niftiheader

// version1 is the header of NIfTI-1. The gaps are fields of its forerunner ANALYZE, which NIfTI does not use.
type version1 struct {
	Size                                     int32
	_                                        [35]byte
	DimInfo                                  uint8
	Dim                                      [8]int16
	IntentParameters                         [3]float32
	IntentCode, Datatype, Bitpix, SliceStart int16
	Pixdim                                   [8]float32
	VoxOffset, SclSlope, SclInter            float32
	SliceEnd                                 int16
	SliceCode, XYZTUnits                     uint8
	CalMax, CalMin, SliceDuration, Toffset   float32
	_                                        [8]byte
	Descrip                                  [80]byte
	AuxFile                                  [24]byte
	QformCode, SformCode                     int16
	Quatern, Qoffset                         [3]float32
	Srow                                     [3][4]float32
	IntentName                               [16]byte
	Magic                                    [4]byte
}

func (v *version1) widen() Fields {
	f := Fields{
		Datatype: v.Datatype, Bitpix: v.Bitpix, DimInfo: v.DimInfo, Descrip: v.Descrip, AuxFile: v.AuxFile, IntentName: v.IntentName,
		SliceStart: int64(v.SliceStart), SliceEnd: int64(v.SliceEnd), SliceCode: int32(v.SliceCode), XYZTUnits: int32(v.XYZTUnits),
		QformCode: int32(v.QformCode), SformCode: int32(v.SformCode), IntentCode: int32(v.IntentCode),
	}
	for i, length := range v.Dim {
		f.Dim[i] = int64(length)
	}
	pairFloats(v, &f, func(short *float32, long *float64) { *long = float64(*short) })
	return f
}

func narrow(f *Fields) *version1 {
	v := &version1{
		Size: size1, Magic: [4]byte{'n', '+', '1'}, VoxOffset: float32(f.VoxOffset),
		Datatype: f.Datatype, Bitpix: f.Bitpix, DimInfo: f.DimInfo, Descrip: f.Descrip, AuxFile: f.AuxFile, IntentName: f.IntentName,
		SliceStart: int16(f.SliceStart), SliceEnd: int16(f.SliceEnd), SliceCode: uint8(f.SliceCode), XYZTUnits: uint8(f.XYZTUnits),
		QformCode: int16(f.QformCode), SformCode: int16(f.SformCode), IntentCode: int16(f.IntentCode),
	}
	for i, length := range f.Dim {
		v.Dim[i] = int16(length)
	}
	pairFloats(v, f, func(short *float32, long *float64) { *short = float32(*long) })
	return v
}

// pairFloats visits each floating-point field in both versions.
func pairFloats(v *version1, f *Fields, visit func(*float32, *float64)) {
	visit(&v.SclSlope, &f.SclSlope)
	visit(&v.SclInter, &f.SclInter)
	visit(&v.CalMax, &f.CalMax)
	visit(&v.CalMin, &f.CalMin)
	visit(&v.SliceDuration, &f.SliceDuration)
	visit(&v.Toffset, &f.Toffset)
	for i := range v.Pixdim {
		visit(&v.Pixdim[i], &f.Pixdim[i])
	}
	for i := range 3 {
		visit(&v.IntentParameters[i], &f.IntentParameters[i])
		visit(&v.Quatern[i], &f.Quatern[i])
		visit(&v.Qoffset[i], &f.Qoffset[i])
		for j := range 4 {
			visit(&v.Srow[i][j], &f.Srow[i][j])
		}
	}
}
