<?xml version="1.0" encoding="UTF-8"?>
<params name="hotlap-hills" type="trackdef">
  <section name="Header">
    <attstr name="name" val="Hotlap Hills"/>
    <attstr name="description" val="A narrow road over two hills"/>
    <attstr name="category" val="road"/>
    <attnum name="version" val="4"/>
  </section>
  <section name="Surfaces">
    <section name="tarmac">
      <attnum name="friction" val="1.18"/>
      <attnum name="rolling resistance" val="0.002"/>
    </section>
    <section name="kerb">
      <attnum name="friction" val="1.1"/>
      <attnum name="rolling resistance" val="0.004"/>
    </section>
    <section name="turf">
      <attnum name="friction" val="0.5"/>
      <attnum name="rolling resistance" val="0.03"/>
      <attnum name="roughness" unit="m" val="0.02"/>
      <attnum name="roughness wavelength" unit="m" val="5"/>
    </section>
    <section name="rail">
      <attnum name="friction" val="0.1"/>
      <attnum name="rolling resistance" val="0"/>
      <attnum name="rebound" val="0.5"/>
      <attnum name="dammage" val="10"/>
    </section>
  </section>
  <section name="Main Track">
    <attnum name="width" unit="m" val="10"/>
    <attnum name="profil steps length" unit="m" val="5"/>
    <attstr name="surface" val="tarmac"/>
    <section name="Left Border">
      <attnum name="width" unit="m" val="0.8"/>
      <attnum name="height" unit="m" val="0.03"/>
      <attstr name="style" val="curb"/>
      <attstr name="surface" val="kerb"/>
    </section>
    <section name="Left Side">
      <attnum name="width" unit="m" val="6"/>
      <attstr name="surface" val="turf"/>
      <attstr name="banking type" val="level"/>
    </section>
    <section name="Left Barrier">
      <attnum name="height" unit="m" val="1"/>
      <attstr name="style" val="fence"/>
      <attstr name="surface" val="rail"/>
    </section>
    <section name="Right Border">
      <attnum name="width" unit="m" val="0.8"/>
      <attnum name="height" unit="m" val="0.03"/>
      <attstr name="style" val="curb"/>
      <attstr name="surface" val="kerb"/>
    </section>
    <section name="Right Side">
      <attnum name="width" unit="m" val="6"/>
      <attstr name="surface" val="turf"/>
      <attstr name="banking type" val="level"/>
    </section>
    <section name="Right Barrier">
      <attnum name="height" unit="m" val="1"/>
      <attstr name="style" val="fence"/>
      <attstr name="surface" val="rail"/>
    </section>
    <section name="Track Segments">
      <section name="home straight">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="170.49"/>
        <attnum name="z end" unit="m" val="2"/>
        <attnum name="banking end" unit="deg" val="0"/>
        <attnum name="profil end tangent" unit="%" val="3"/>
      </section>
      <section name="foot">
        <attstr name="type" val="rgt"/>
        <attnum name="radius" unit="m" val="55"/>
        <attnum name="arc" unit="deg" val="90"/>
        <attnum name="z end" unit="m" val="7"/>
        <attnum name="banking end" unit="deg" val="0"/>
        <attnum name="profil end tangent" unit="%" val="7"/>
      </section>
      <section name="climb">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="140"/>
        <attnum name="z end" unit="m" val="17"/>
        <attnum name="banking end" unit="deg" val="0"/>
        <attnum name="profil end tangent" unit="%" val="6"/>
      </section>
      <section name="ridge left">
        <attstr name="type" val="lft"/>
        <attnum name="radius" unit="m" val="60"/>
        <attnum name="arc" unit="deg" val="55"/>
        <attnum name="z end" unit="m" val="19.5"/>
        <attnum name="banking end" unit="deg" val="0"/>
        <attnum name="profil end tangent" unit="%" val="2"/>
      </section>
      <section name="ridge">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="50"/>
        <attnum name="z end" unit="m" val="20"/>
        <attnum name="banking end" unit="deg" val="0"/>
        <attnum name="profil end tangent" unit="%" val="0"/>
      </section>
      <section name="top hairpin">
        <attstr name="type" val="rgt"/>
        <attnum name="radius" unit="m" val="35"/>
        <attnum name="arc" unit="deg" val="165"/>
        <attnum name="z end" unit="m" val="18"/>
        <attnum name="banking end" unit="deg" val="0"/>
        <attnum name="profil end tangent" unit="%" val="-4"/>
      </section>
      <section name="descent">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="130"/>
        <attnum name="z end" unit="m" val="10"/>
        <attnum name="banking end" unit="deg" val="0"/>
        <attnum name="profil end tangent" unit="%" val="-6"/>
      </section>
      <section name="dip">
        <attstr name="type" val="lft"/>
        <attnum name="radius" unit="m" val="70"/>
        <attnum name="arc" unit="deg" val="75"/>
        <attnum name="z end" unit="m" val="7"/>
        <attnum name="banking end" unit="deg" val="0"/>
        <attnum name="profil end tangent" unit="%" val="0"/>
      </section>
      <section name="rise">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="60"/>
        <attnum name="z end" unit="m" val="8"/>
        <attnum name="banking end" unit="deg" val="0"/>
        <attnum name="profil end tangent" unit="%" val="3"/>
      </section>
      <section name="crest">
        <attstr name="type" val="rgt"/>
        <attnum name="radius" unit="m" val="65"/>
        <attnum name="arc" unit="deg" val="85"/>
        <attnum name="z end" unit="m" val="11"/>
        <attnum name="banking end" unit="deg" val="0"/>
        <attnum name="profil end tangent" unit="%" val="1"/>
      </section>
      <section name="plateau">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="150"/>
        <attnum name="z end" unit="m" val="10"/>
        <attnum name="banking end" unit="deg" val="0"/>
        <attnum name="profil end tangent" unit="%" val="-2"/>
      </section>
      <section name="fall">
        <attstr name="type" val="rgt"/>
        <attnum name="radius" unit="m" val="80"/>
        <attnum name="arc" unit="deg" val="80"/>
        <attnum name="z end" unit="m" val="6"/>
        <attnum name="banking end" unit="deg" val="0"/>
        <attnum name="profil end tangent" unit="%" val="-4"/>
      </section>
      <section name="valley">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="194.17"/>
        <attnum name="z end" unit="m" val="1"/>
        <attnum name="banking end" unit="deg" val="0"/>
        <attnum name="profil end tangent" unit="%" val="-2"/>
      </section>
      <section name="last corner">
        <attstr name="type" val="rgt"/>
        <attnum name="radius" unit="m" val="45"/>
        <attnum name="arc" unit="deg" val="70"/>
        <attnum name="z end" unit="m" val="0"/>
        <attnum name="banking end" unit="deg" val="0"/>
        <attnum name="profil end tangent" unit="%" val="0"/>
      </section>
      <section name="grid">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="120"/>
        <attnum name="z end" unit="m" val="0"/>
        <attnum name="banking end" unit="deg" val="0"/>
        <attnum name="profil end tangent" unit="%" val="0"/>
      </section>
    </section>
  </section>
</params>
